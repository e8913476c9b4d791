import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { curl } from './curl';

/** The arguments that curl would get from a real shell. */
function argumentsOf(line: string): string[] {
  const script = `curl() { printf '%s\\n' "$@"; }; SIGIL_TOKEN=from-env; ${line}`;
  return execFileSync('sh', ['-c', script], { encoding: 'utf8' }).trimEnd().split('\n');
}

const url = 'http://127.0.0.1:7445/run/ada--hello';

test('the token comes from the environment unless it is known', () => {
  expect(argumentsOf(curl({ url }))).toEqual([url, '-H', 'Authorization: Bearer from-env']);
  expect(argumentsOf(curl({ url, token: 'abc' }))).toEqual([url, '-H', 'Authorization: Bearer abc']);
});

test.each([
  { name: "it's $(echo run) `echo run`" },
  { path: "C:\\'; echo run" },
  ['two\nlines', 'é 😀 \u202e'],
  7,
])('the input %j reaches curl as it is', (input) => {
  const line = curl({ url, body: JSON.stringify(input, null, 2) });
  expect(line).toMatch(/^[ -~]+$/);
  expect(JSON.parse(argumentsOf(line).at(-1) ?? '')).toEqual(input);
});

test('another method, and a body that is not JSON, are sent as they are', () => {
  const sent = argumentsOf(curl({ url: `${url}/a?b=1&c`, method: 'PUT', body: "@it's not a file" }));
  expect(sent.slice(0, 3)).toEqual([`${url}/a?b=1&c`, '-X', 'PUT']);
  expect(sent.slice(-2)).toEqual(['--data-raw', "@it's not a file"]);
});
