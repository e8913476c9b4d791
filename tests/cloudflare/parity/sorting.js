// With a comparison that contradicts itself, the order depends on every step of the algorithm.

import { each } from './kit/index.js';
import { seeded } from './kit/seeded.js';

const COMPARISONS = {
  sound: (a, b) => a.key - b.key,
  tiesBefore: (a, b) => (a.key > b.key ? 1 : -1),
  tiesAfter: (a, b) => (a.key < b.key ? -1 : 1),
  boolean: (a, b) => a.key > b.key,
  favourite: (a) => (a.key === 1 ? -1 : 0),
  withGaps: (a, b) => (a.key || NaN) - (b.key || NaN),
  erratic: (a, b) => ((a.place * 31 + b.place * 17) % 7) - 3,
};

/** Random keys with many ties, with few, and runs that rise or fall. */
function* lists() {
  const pick = seeded();
  for (const length of [
    0, 1, 2, 3, 5, 8, 15, 16, 17, 22, 31, 32, 33, 63, 64, 65, 100, 129, 300, 1000, 2500,
  ]) {
    let [key, step] = [0, 1];
    const running = () => (pick(90) ? (key += step) : ((step = pick(2) ? 1 : -1), (key = pick(length))));
    for (const next of [() => pick(4), () => pick(length), running]) {
      yield Array.from({ length }, (_, place) => ({ key: next(), place }));
    }
  }
}

const digest = (numbers) => numbers.reduce((hash, number) => (Math.imul(hash, 31) + number) | 0, 0);

const orders = (compare) => () =>
  Array.from(lists(), (list) => {
    const asked = [];
    const sorted = list.toSorted((a, b) => (asked.push(a.place, b.place), compare(a, b)));
    const order = (items) => digest(items.map((item) => item.place));
    return [list.length, asked.length / 2, digest(asked), order(sorted), order(list.sort(compare))].join();
  });

const descending = (a, b) => b - a;

export default {
  ...Object.fromEntries(Object.entries(COMPARISONS).map(([name, compare]) => [name, orders(compare)])),
  gaps: () =>
    each([undefined, descending], (compare) => {
      const list = Object.assign([1, undefined, 10], { 5: 2, length: 7 });
      return [Object.entries(list.toSorted(compare)), Object.entries(list.sort(compare)), list.length];
    }),
  likeAnArray: () =>
    each([{ 0: 1, 2: 3, length: '3.5' }, {}, 'ab', 5, null, new Uint8Array([1, 2])], (list) =>
      each(['toSorted', 'sort'], (method) => Array.prototype[method].call(list, descending)),
    ),
  oddComparisons: () =>
    each([null, 5, () => '-1', () => -1n, () => ({ valueOf: () => -1 })], (it) => [1, 2].sort(it)),
  frozen: () => each([[], [1], [1, 2]], (list) => Object.freeze(list).sort(descending)),
  throwing: () => {
    const list = [1, 2, 4, 3];
    try {
      list.sort((a, b) => (a === 3 ? null.field : b - a));
    } catch {
      return list;
    }
  },
  changedMeanwhile: () => {
    const list = [1, 3, 2];
    return list.sort((a, b) => (list.pop(), a - b));
  },
  shape: () => [[].sort, [].toSorted].map((method) => [method.name, method.length, 'prototype' in method]),
};
