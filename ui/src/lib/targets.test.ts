import { expect, test } from 'vitest';
import { to } from './router';
import { splitName } from './targets';

test.each([
  ['alice--word-count', 'alice--', '#/capabilities/alice--word-count'],
  ['mcp:files', 'mcp:', '#/servers/files'],
  ['mcp:files:alice', 'mcp:', '#/servers/files'],
  ['files.read', 'files.', '#/servers/files?tool=read'],
  ['files.v2.read--all', 'files.', '#/servers/files?tool=v2.read--all'],
  ['files.a/b?c', 'files.', '#/servers/files?tool=a%2Fb%3Fc'],
])('%s begins with %s, and leads to %s', (name, prefix, href) => {
  expect(splitName(name)).toEqual([prefix, name.slice(prefix.length)]);
  expect(to.target(name)).toBe(href);
});

test('of a capability’s tabs, a server has only the logs', () => {
  expect(to.target('mcp:files', 'logs')).toBe('#/servers/files/logs');
  expect(to.target('mcp:files', 'source', 2)).toBe('#/servers/files');
});
