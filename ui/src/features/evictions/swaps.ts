import type { PagingRecord } from '#api';

export type Eviction = Extract<PagingRecord, { kind: 'eviction' }>;
export type PageIn = Extract<PagingRecord, { kind: 'page_in' }>;

/** A line of the timeline: an eviction, a page-in, or the two that were one swap. */
export interface Swap {
  id: number;
  at: number;
  left?: Eviction;
  came?: PageIn;
}

/** The two halves of a swap overlap or follow each other at once. This allows for a busy machine. */
const SLACK_MS = 1000;

/**
 * Joins each eviction in `records` to its successor's page-in, which is looked for in `nearby`. That may be
 * recorded first, as on `worker-pool`, and may have had several victims, when memory was short.
 */
export function swaps(records: PagingRecord[], nearby: PagingRecord[]): Swap[] {
  const pageIns = nearby.filter((record) => record.kind === 'page_in');
  const lines = records.map((record): Swap => {
    const { id, at } = record;
    return record.kind === 'eviction'
      ? { id, at, left: record, came: partner(record, pageIns) }
      : { id, at, came: record };
  });
  const joined = new Set(lines.map(({ left, came }) => left && came?.id));
  return lines.filter(({ id }) => !joined.has(id));
}

function partner(left: Eviction, pageIns: PageIn[]): PageIn | undefined {
  const distance = ({ id }: PageIn) => Math.abs(id - left.id - 0.25);
  const fits = (came: PageIn) =>
    came.capability === left.successor &&
    (came.evicted === left.capability || left.cause === 'memory') &&
    Math.abs(came.at - left.at) <= came.duration_ms + left.duration_ms + SLACK_MS;
  return pageIns.filter(fits).sort((a, b) => distance(a) - distance(b))[0];
}
