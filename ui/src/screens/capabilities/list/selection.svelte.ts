import { untrack } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';
import { api, connection, Failure, Live, report, type ListingQuery } from '#api';
import type { RowSelection } from '#components/types';
import { find } from '../../../features/capabilities/find';

const MAX_PAGE = 1000;

/** The capabilities that are selected, by name, for as long as the component that made this lives. */
export class Selection implements RowSelection {
  readonly #names = new SvelteSet<string>();
  readonly #query: () => ListingQuery;
  readonly #nameAt: (index: number) => string | undefined;
  /** What the latest range has added. */
  #range: string[] = [];
  /** A range that is still being read is dropped when this changes. */
  #turn = 0;

  /** `query` gives the list whose rows a range counts, and `nameAt` those that have been read. */
  constructor(query: () => ListingQuery, nameAt: (index: number) => string | undefined) {
    this.#query = query;
    this.#nameAt = nameAt;
    // An action must not reach what a filter has hidden.
    const filters = $derived(JSON.stringify({ ...query(), sort: null, order: null }));
    $effect(() => {
      if (filters) untrack(() => this.clear());
    });
    new Live(() => untrack(() => this.listed()), [api.paging, api.query]);
    $effect(() =>
      connection.listen((received) => {
        if (
          received.event === 'capability' &&
          (received.change === 'removed' || received.change === 'expired')
        )
          this.#names.delete(received.capability);
      }),
    );
  }

  get size(): number {
    return this.#names.size;
  }

  /** Drops those that no longer pass the filters, and gives the rest. */
  async listed(): Promise<string[]> {
    const { contains, type, deployed } = this.#query();
    const selected = [...this.#names];
    if (selected.length > 0 && [contains, type, deployed].some((filter) => filter !== undefined)) {
      const passing = new SvelteSet(await this.#read(0, Infinity, 'capability'));
      for (const name of selected) if (!passing.has(name)) this.#names.delete(name);
    }
    return selected.filter((name) => this.#names.has(name));
  }

  has(name: string): boolean {
    return this.#names.has(name);
  }

  toggle(name: string): void {
    if (!this.#names.delete(name)) this.#names.add(name);
  }

  addRange(from: number, until: number): void {
    this.#range = [];
    this.moveRange(from, until);
  }

  moveRange(from: number, until: number): void {
    const turn = ++this.#turn;
    const select = (names: string[]) => {
      if (turn !== this.#turn) return;
      for (const name of this.#range) this.#names.delete(name);
      this.#range = names.filter((name) => !this.#names.has(name));
      for (const name of this.#range) this.#names.add(name);
    };
    // The rows as they are shown, if they can be had: under traffic, a new reading may be in another order.
    const shown = Array.from({ length: until - from }, (_, offset) => this.#nameAt(from + offset));
    if (shown.every((name) => name !== undefined)) select(shown);
    else this.#read(from, until).then(select, (thrown: unknown) => report(Failure.from(thrown)));
  }

  clear(): void {
    this.#turn++;
    this.#range = [];
    this.#names.clear();
  }

  set(names: string[]): void {
    this.clear();
    for (const name of names) this.#names.add(name);
  }

  async #read(from: number, until: number, sort = this.#query().sort): Promise<string[]> {
    const query = { ...this.#query(), sort };
    const names: string[] = [];
    for (let offset = from; offset < until; offset += MAX_PAGE) {
      const { items, ranked } = await find({ ...query, offset, limit: MAX_PAGE });
      const start = ranked ? offset : 0;
      names.push(...items.slice(start, start + until - offset).map(({ capability }) => capability));
      if (items.length < MAX_PAGE) break;
    }
    return names;
  }
}
