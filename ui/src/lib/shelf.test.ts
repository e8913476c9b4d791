import { expect, test } from 'vitest';
import { LONGEST_MS, MOST_DRAFTS, Shelf, type Store } from './shelf';

/** It refuses any text of more than 100 characters. */
function storeOf(given: Record<string, string> = {}): Store {
  const items = new Map(Object.entries(given));
  return {
    get length() {
      return items.size;
    },
    key: (index) => [...items.keys()][index] ?? null,
    getItem: (key) => items.get(key) ?? null,
    removeItem: (key) => void items.delete(key),
    setItem(key, text) {
      if (text.length > 100) throw new Error('The storage is full.');
      items.set(key, text);
    },
  };
}

test('an old draft leaves, unless it is lasting', () => {
  const shelf = new Shelf(storeOf());
  shelf.put('old', { value: 1, at: 0, lasting: false });
  shelf.put('code', { value: 1, at: 0, lasting: true });
  shelf.put('recent', { value: 1, at: 1, lasting: false });
  shelf.tidy(LONGEST_MS + 1);
  expect(shelf.keys()).toEqual(['code', 'recent']);
});

test('of too many drafts the oldest leaves', () => {
  const shelf = new Shelf(storeOf());
  for (let at = 0; at <= MOST_DRAFTS; at++) shelf.put(`at ${at}`, { value: 1, at, lasting: false });
  shelf.tidy(MOST_DRAFTS);
  expect(shelf.keys()).toHaveLength(MOST_DRAFTS);
  expect(shelf.keys()).not.toContain('at 0');
});

test('a damaged draft reads as none and leaves, and what is no draft stays', () => {
  const store = storeOf({ 'sigil.draft.bad': '{oops', 'sigil.theme': 'dark' });
  const shelf = new Shelf(store);
  expect(shelf.get('bad').value).toBeUndefined();
  shelf.tidy(LONGEST_MS + 1);
  expect([shelf.keys(), store.getItem('sigil.theme')]).toEqual([[], 'dark']);
});

test('a draft that does not fit says so, and leaves no older text in its place', () => {
  const shelf = new Shelf(storeOf());
  expect(shelf.put('one', { value: 'short', at: 0, lasting: true })).toBe(true);
  expect(shelf.put('one', { value: 'x'.repeat(100), at: 1, lasting: true })).toBe(false);
  expect(shelf.keys()).toEqual([]);
});
