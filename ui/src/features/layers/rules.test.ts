import { expect, test } from 'vitest';
import type { AuditEntry, RuleView } from '#api';
import {
  actedBetween,
  describeRules,
  figureText,
  requestPath,
  subjectHref,
  summarizeLayer,
  trippedIn,
} from './rules';

const entry = (fields: Partial<AuditEntry>): AuditEntry => ({
  ...{
    id: 1,
    at: 0,
    layer: 'connection',
    rule: 'flood',
    target: 'x',
    message: '',
    count: 1,
    by_owner: false,
  },
  ...fields,
});
const rule = (fields: Partial<RuleView>): RuleView => ({
  ...{ layer: 'connection', step: 1, rule: 'flood', state: 'closed', tripped: [], count: 0 },
  ...fields,
});

test('the path has each layer once, and forks where two share a step', () => {
  const rules = [
    rule({}),
    rule({}),
    rule({ layer: 'capability', step: 4 }),
    rule({ layer: 'inference', step: 4 }),
    rule({ layer: 'cache', step: 3 }),
  ];
  expect(requestPath(rules)).toEqual([['connection'], ['cache'], ['capability', 'inference']]);
});

test('a layer shows the worst of its own rules', () => {
  const throttled = rule({ tripped: [entry({ id: 1, state: 'half_open' })] });
  const down = rule({ rule: 'health_probes', tripped: [2, 3].map((id) => entry({ id, state: 'open' })) });
  expect(summarizeLayer('connection', [throttled], true)).toEqual({ tone: 'warn', text: '1 tripped' });
  expect(summarizeLayer('connection', [throttled, down], false)).toEqual({ tone: 'bad', text: '3 tripped' });
  expect(summarizeLayer('cache', [throttled, down], false).text).toBe('Passing');
  expect(summarizeLayer('cache', [], true).text).toBe('Just acted');
  expect(trippedIn([throttled, down]).map(({ id }) => id)).toEqual([3, 2, 1]);
});

test('an incident is a count that rose and left no state', () => {
  const guard = (count: number) => rule({ layer: 'guard', rule: 'content_guard', count });
  expect(actedBetween([guard(1), rule({})], [guard(2), rule({ count: 1, state: 'open' })])).toEqual([
    'guard',
  ]);
  expect(actedBetween([], [guard(2)])).toEqual([]);
  expect(actedBetween([guard(2)], [guard(0)])).toEqual([]);
});

test('a rule is explained with the settings in force', () => {
  expect(describeRules({ health: { failures: 7 } })(rule({ rule: 'health_probes' }))).toContain(
    'fails 7 in a row',
  );
});

test('a figure is set against its threshold', () => {
  expect(figureText({ value: 4.26, limit: 5000, unit: 'MB' })).toBe('4.3 of 5,000 MB');
  expect(figureText({ value: 20, limit: 15, unit: '% failed' })).toBe('20% failed, limit 15%');
});

test.each<[Partial<AuditEntry>, string | undefined]>([
  [{ rule: 'health_probes', subject: { kind: 'upstream', name: 'gpu' } }, '#/models/upstreams/gpu'],
  [
    { layer: 'cache', rule: 'cache', subject: { kind: 'capability', name: 'alice--a-b', caller: 'bob' } },
    '#/capabilities/alice--a-b',
  ],
  [{ layer: 'degradation', rule: 'fallback', subject: { kind: 'pool', name: 'a--b' } }, '#/models/pools'],
  [
    { rule: 'capability_breaker', subject: { kind: 'capability', name: 'alice--a', caller: 'bob' } },
    '#/breakers/targets?q=alice--a',
  ],
  [{ layer: 'protocol', rule: 'deadline', target: 'bob/a--b' }, undefined],
])('%j leads to %s', (fields, href) => {
  expect(subjectHref(entry(fields))).toBe(href);
});
