/**
 * Drafts in a browser's storage, within bounds. Nothing tells the page when what a draft belongs to is gone, so an
 * ordinary one leaves by age and number. A lasting one stays until it is dropped, so a screen has to list those.
 */

export const MOST_DRAFTS = 100;
export const LONGEST_MS = 30 * 24 * 3600 * 1000;

const PREFIX = 'sigil.draft.';

export interface Entry {
  value: unknown;
  /** When it was last stored. */
  at: number;
  lasting: boolean;
}

export type Store = Pick<Storage, 'length' | 'key' | 'getItem' | 'setItem' | 'removeItem'>;

export class Shelf {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  keys(): string[] {
    const all = Array.from({ length: this.#store.length }, (_, index) => this.#store.key(index) ?? '');
    return all.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
  }

  get(key: string): Partial<Entry> {
    try {
      return { ...(JSON.parse(this.#store.getItem(PREFIX + key) ?? '{}') as Partial<Entry>) };
    } catch {
      // A damaged draft must not keep the console from opening.
      return {};
    }
  }

  /** False if it does not fit. No other draft makes way for it, and its own older text is not left to pass for it. */
  put(key: string, entry: Entry): boolean {
    this.drop(key);
    try {
      this.#store.setItem(PREFIX + key, JSON.stringify(entry));
      return true;
    } catch {
      return false;
    }
  }

  drop(key: string): void {
    this.#store.removeItem(PREFIX + key);
  }

  /** Drops the ordinary drafts that are too old or too many. */
  tidy(now: number): void {
    const newestFirst = this.keys()
      .map((key) => ({ key, at: 0, ...this.get(key) }))
      .filter(({ lasting }) => !lasting)
      .sort((one, other) => other.at - one.at);
    for (const [index, { key, at }] of newestFirst.entries())
      if (index >= MOST_DRAFTS || now - at > LONGEST_MS) this.drop(key);
  }
}
