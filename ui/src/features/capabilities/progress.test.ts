import { expect, test } from 'vitest';
import type { DeployProgress } from '#api';
import { progressOf, share, stepText } from './progress';

const at = (step: DeployProgress['step'], done: number, total: number, capability = 'ada--one') => ({
  capability,
  step,
  done,
  total,
});

test.each([
  [at('resolving', 0, 0), 'Finding packages'],
  [at('resolving', 2, 7), 'Finding packages: 7 so far'],
  [at('downloading', 2, 7), 'Downloading packages: 2 of 7'],
  [at('bundling', 1, 1), 'Bundling 1 package'],
])('%j reads "%s"', (progress, text) => {
  expect(stepText(progress)).toBe(text);
});

test('the bar never goes back, although the total grows', () => {
  const steps = [at('resolving', 1, 1), at('resolving', 1, 9), at('downloading', 0, 9)];
  const shares = [...steps, at('downloading', 9, 9), at('bundling', 9, 9)].map(share);
  expect(shares).toEqual(shares.toSorted((a, b) => a - b));
});

test.each([
  ['ada', ' one ', 'ada--one'],
  ['ada', '', 'ada--one'],
  ['ada', 'two', undefined],
  ['bob', '', undefined],
])('the deploy of %s’s "%s" is %s', (agent, name, found) => {
  const deploys = [at('resolving', 0, 0, 'adam--one'), at('resolving', 0, 0)];
  expect(progressOf({ agent, name }, deploys)?.capability).toBe(found);
});
