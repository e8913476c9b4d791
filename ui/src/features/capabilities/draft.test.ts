import { expect, test } from 'vitest';
import type { DeployRequest } from '#api';
import { parseJson } from '#lib/json';
import { examples } from '../examples/examples';
import { fromRequest, toRequest, type Draft } from './draft';

const typed = (fields: Partial<Draft>) => toRequest({ ...fromRequest({}), ...fields });

test.each(examples)('the example $name comes through the editor unchanged', (example) => {
  expect(toRequest(fromRequest(example))).toMatchObject(example);
});

test('what the layers do for a capability comes through the editor unchanged', () => {
  const layers = {
    cache: { ttl: '1m', max_stale: '0s' },
    fallback: { answer: { ok: false }, status: 202 },
    payload: { schema: 'order', versions: ['1', '2'], require_headers: false },
  };
  expect(toRequest(fromRequest(layers))).toMatchObject(layers);
  expect(typed({ cache: ' ' }).cache).toBeUndefined();
});

test('folders and limits come through the editor unchanged', () => {
  const request = {
    folders: [
      { path: '~/Tax: 2026, “final”', write: false },
      { path: '/srv/out', write: true },
    ],
    cpu_time: 0.25,
    memory_mb: 256,
  };
  expect(toRequest(fromRequest(request))).toMatchObject(request);
  expect(toRequest(fromRequest({ folders: ['~/in'] })).folders).toEqual([{ path: '~/in', write: false }]);
});

test('a schedule comes through the editor unchanged, in either spelling', () => {
  const through = (schedule: DeployRequest['schedule']) => toRequest(fromRequest({ schedule })).schedule;
  const full = { cron: '0 8 * * 1', timezone: 'Europe/Berlin', input: false, missed: 'skip' } as const;
  expect(through(full)).toEqual(full);
  expect(through('0 8 * * *')).toEqual({ cron: '0 8 * * *' });
  expect([through('off'), through(undefined)]).toEqual([undefined, undefined]);
});

test('tags and long numbers come through the editor unchanged', () => {
  const text = '{"tags":["a, b","\\"c\\"","d"],"examples":[1234567890123456789,1.0]}';
  const { tags, examples } = toRequest(fromRequest(parseJson(text) as DeployRequest));
  expect(JSON.stringify({ tags, examples })).toBe(text);
});

test('only the form that is shown is sent, and either has the schema', () => {
  const both = { code: 'a module', execute: 'a body', schema: '{}' };
  const { code, execute, schema } = typed({ ...both, form: 'code' });
  expect([code, execute, schema]).toEqual(['a module', undefined, {}]);
  expect(typed({ ...both, form: 'execute' })).not.toHaveProperty('code');
});

test.each<[Partial<Draft>, object]>([
  [{ name: '  ' }, { name: undefined }],
  [{ bindings: 'SECRET:K@a.test, b.test:8443,KV:N' }, { bindings: ['SECRET:K@a.test,b.test:8443', 'KV:N'] }],
  [{ bindings: ' KV:ROTA  NOTIFY ' }, { bindings: ['KV:ROTA', 'NOTIFY'] }],
  [{ bindings: 'SECRET:K@a.test b.test D1:DB' }, { bindings: ['SECRET:K@a.test,b.test', 'D1:DB'] }],
  [{ bindings: 'KV: ROTA SECRET:K @ a.test' }, { bindings: ['KV:ROTA', 'SECRET:K@a.test'] }],
  [{ bindings: 'SECRET:K@a.test, NOTIFY' }, { bindings: ['SECRET:K@a.test', 'NOTIFY'] }],
  [{ tags: ' a, two words ,,' }, { tags: ['a', 'two words'] }],
  [{ examples: '{"x": 1}' }, { examples: [{ x: 1 }] }],
  [{ type: 'normal', ttl: '60' }, { ttl: undefined }],
  [{ type: 'ephemeral', ttl: ' 60 ' }, { ttl: 60 }],
  [{ timeout: '1.5' }, { timeout: 1.5 }],
  [{ timeout: '300ms' }, { timeout: '300ms' }],
  [{ cpu_time: '1.2.3' }, { cpu_time: '1.2.3' }],
  [
    { cpu_time: ' ', memory_mb: '' },
    { cpu_time: undefined, memory_mb: undefined },
  ],
  [{ folders: [{ path: ' ', write: true }] }, { folders: [] }],
])('%j is sent as %j', (fields, sent) => {
  expect(typed(fields)).toMatchObject(sent);
});

test.each<[Partial<Draft>, string]>([
  [{ schema: '{ type: object }' }, 'schema'],
  [{ examples: '[1,' }, 'examples'],
  [{ schedule: { cron: '* * * * *', timezone: '', input: '{', missed: undefined } }, 'schedule.input'],
  [{ fallback: 'spare' }, 'fallback'],
  [{ type: 'ephemeral', ttl: 'an hour' }, 'ttl'],
  [{ memory_mb: '1 GB' }, 'memory_mb'],
])('%j is refused, naming the field', (fields, field) => {
  expect(() => typed(fields)).toThrow(expect.objectContaining({ field }) as Error);
});
