import type { CapabilityType, ListingQuery } from '#api';
import type { Sorting } from '#components/types';

export type SortKey = NonNullable<ListingQuery['sort']>;

interface Filters {
  text: string;
  agent?: string;
  type?: CapabilityType;
  resident?: boolean;
}

/** Where the owner is in the list. It is kept, so that a look at one capability leads back there. */
class Search {
  filters = $state.raw<Filters>({ text: '' });
  sorting = $state.raw<Sorting<SortKey>>({ by: 'created_at', order: 'desc' });
  /** The first row in sight. */
  first = $state(0);
  /** The capability that the keyboard points at. */
  current = $state<string>();

  get query(): ListingQuery {
    const { text, agent, type, resident } = this.filters;
    const { by, order } = this.sorting;
    return { contains: text.trim() || undefined, agent, type, deployed: resident, sort: by, order };
  }

  filter(change: Partial<Filters>): void {
    this.filters = { ...this.filters, ...change };
    this.#rewind();
  }

  /** Words begin with A, and figures with the highest. The same column again turns the order around. */
  sortBy(by: SortKey): void {
    const ascending =
      by === this.sorting.by ? this.sorting.order === 'desc' : by === 'capability' || by === 'type';
    this.sorting = { by, order: ascending ? 'asc' : 'desc' };
    this.#rewind();
  }

  #rewind(): void {
    this.first = 0;
    this.current = undefined;
  }
}

export const search = new Search();
