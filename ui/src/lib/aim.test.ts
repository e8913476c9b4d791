import { expect, test } from 'vitest';
import { Aim, REACTION_MS } from './aim';

function pointingAt(control: string): Aim<string> {
  const aim = new Aim<string>();
  aim.arrive(control, 0);
  aim.move();
  return aim;
}

test('a second click counts only on the same control, and only if that repeats', () => {
  const aim = pointingAt('a');
  expect(aim.click('a', 1, false, 10)).toBe(true);
  expect(aim.click('a', 2, false, 20)).toBe(false);
  expect(aim.click('b', 2, true, 20)).toBe(false);
  expect(aim.click('a', 2, true, 20)).toBe(true);
});

test('what has just slid under a resting pointer takes no click, but takes the keyboard', () => {
  const aim = pointingAt('a');
  aim.arrive('b', 1000);
  expect(aim.click('b', 1, false, 1100)).toBe(false);
  expect(aim.click('b', 0, false, 1100)).toBe(true);
  expect(aim.click('b', 1, false, 1001 + REACTION_MS)).toBe(true);
});

test.each(['moved', 'scrolled'])('what the owner has %s to takes a click at once', (how) => {
  const aim = pointingAt('a');
  if (how === 'scrolled') aim.scroll(990);
  aim.arrive('b', 1000);
  if (how === 'moved') aim.move();
  expect(aim.click('b', 1, false, 1010)).toBe(true);
});
