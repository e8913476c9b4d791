import { expect, test } from 'vitest';
import { pool, upstream } from '../../../features/models/fixtures';
import { describePoolRemoval, describeUpstreamRemoval } from './removal';

const routes = [
  { model: 'claude-*', script: false, pool: 'paid' },
  { path: '/raw', script: false, pool: 'paid' },
  { model: '*', script: false, pool: 'chat' },
];
const gpu = upstream('gpu', { pools: ['chat'], key: 'secret:MINE' });
const hosted = upstream('hosted', { pools: ['chat', 'paid'], key: 'secret:UPSTREAM_HOSTED' });
const all = {
  items: [gpu, hosted],
  pools: [pool('chat', ['gpu', 'hosted']), pool('paid', ['hosted'])],
  routes,
};

test('an upstream takes its own key, an emptied pool and the routes to that', () => {
  expect(describeUpstreamRemoval(hosted, all)).toBe(
    'It leaves the pool “chat”. With it goes the pool “paid”, left empty. The routes for claude-* and /raw… go too. ' +
      'Its key is deleted. Calls in flight finish.',
  );
});

test('a secret that the owner made stays', () => {
  expect(describeUpstreamRemoval(gpu, all)).toBe(
    'It leaves the pool “chat”. The secret MINE stays. Calls in flight finish.',
  );
});

test('a pool takes its routes only', () => {
  expect(describePoolRemoval(pool('chat', [], [{ kind: 'route', route: 2 }]), routes)).toBe(
    'The route for every model goes too. Its upstreams stay.',
  );
  expect(describePoolRemoval(pool('spare', []), routes)).toBe('No route names it. Its upstreams stay.');
  expect(
    describePoolRemoval(pool('spare', [], [{ kind: 'capability', capability: 'ada--sum' }]), routes),
  ).toBe('Calls that ada--sum sends to it will fail. Its upstreams stay.');
});

test('removing the last of the owner’s own servers from a pool says that prompts will leave', () => {
  const items = [gpu, { ...hosted, hosted: true }];
  expect(describeUpstreamRemoval(gpu, { ...all, items })).toContain(
    'only hosted upstreams in the pool “chat”',
  );
});
