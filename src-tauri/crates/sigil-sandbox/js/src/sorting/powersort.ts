// Powersort, with the same comparisons in the same order as V8 makes. Where a comparison contradicts
// itself, as `a > b ? 1 : -1` does for a tie, the result depends on every one of them.

/** A script may return anything. `+` converts it as the standard does, and refuses a BigInt. */
export type Compare = (left: unknown, right: unknown) => number | boolean;

interface Run {
  start: number;
  end: number;
  /** Of its boundary with the next. Those of a greater power are merged first. */
  power: number;
}

/** Below this length no run is looked for. */
const SHORT = 16;
const LONGEST_INSERTED = 64;
/** So many items in a row from one run make a merge search ahead. */
const STREAK = 7;

export function powersort(items: unknown[], compare: Compare): void {
  const { length } = items;
  if (length < SHORT) {
    insert(items, compare, 0, 1, length);
    return;
  }
  let pieces = 1;
  while (length >= pieces * LONGEST_INSERTED) pieces *= 2;
  // A short run is filled up to the size of a piece. Those sizes differ by one, and add up to the whole.
  let count = 0;
  const nextPiece = () =>
    Math.floor((++count * length) / pieces) - Math.floor(((count - 1) * length) / pieces);

  const merger = new Merger(items, compare);
  const runs: Run[] = [];
  const mergeWithNext = (index: number) => {
    const [first, second] = runs.splice(index, 2) as [Run, Run];
    merger.merge(first.start, first.end, second.end);
    runs.splice(index, 0, { ...first, end: second.end });
  };
  for (let start = 0, end; start < length; start = end) {
    const sorted = endOfRun(items, compare, start);
    end = Math.max(sorted, Math.min(start + nextPiece(), length));
    insert(items, compare, start, sorted, end);
    const power = start > 0 ? powerOf(runs.at(-1)?.start ?? 0, start, end, length) : 0;
    while ((runs.at(-2)?.power ?? 0) > power) mergeWithNext(runs.length - 2);
    Object.assign(runs.at(-1) ?? {}, { power });
    runs.push({ start, end, power: 0 });
  }
  const size = (run?: Run) => (run ? run.end - run.start : Infinity);
  while (runs.length > 1) mergeWithNext(runs.length - (size(runs.at(-3)) < size(runs.at(-1)) ? 3 : 2));
}

/** Adds the items from `next` to the sorted ones before them. */
function insert(items: unknown[], compare: Compare, start: number, next: number, end: number): void {
  for (; next < end; next++) {
    const item = items[next];
    let low = start;
    for (let high = next; low < high;) {
      const middle = (low + high) >> 1;
      if (+compare(item, items[middle]) < 0) high = middle;
      else low = middle + 1;
    }
    if (low === next) continue;
    items.copyWithin(low + 1, low, next);
    items[low] = item;
  }
}

/** Turns a falling run round. */
function endOfRun(items: unknown[], compare: Compare, start: number): number {
  if (start + 1 === items.length) return start + 1;
  const falls = +compare(items[start + 1], items[start]) < 0;
  let end = start + 2;
  while (end < items.length && +compare(items[end], items[end - 1]) < 0 === falls) end++;
  for (let low = start, high = end - 1; falls && low < high; low++, high--) {
    const item = items[low];
    items[low] = items[high];
    items[high] = item;
  }
  return end;
}

/** How often the list must be halved to part the middles of two neighbouring runs. */
function powerOf(start: number, boundary: number, end: number, length: number): number {
  let power = 1;
  const half = (twiceMiddle: number) => Math.floor((twiceMiddle * 2 ** (power - 1)) / length);
  while (half(start + boundary) === half(boundary + end)) power++;
  return power;
}

/** The first index from `start` to `end` that is not before the item in question, sought from one end. */
function gallop(start: number, end: number, fromEnd: boolean, isBefore: (index: number) => boolean): number {
  const hint = fromEnd ? end - 1 : start;
  const rises = isBefore(hint);
  const room = rises ? end - hint : hint - start + 1;
  let [near, far] = [0, 1];
  while (far < room && isBefore(rises ? hint + far : hint - far) === rises) [near, far] = [far, 2 * far + 1];
  far = Math.min(far, room);
  let [low, high] = rises ? [hint + near + 1, hint + far] : [hint - far + 1, hint - near];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return high;
}

class Merger {
  #patience = STREAK;

  constructor(
    readonly items: unknown[],
    readonly compare: Compare,
  ) {}

  merge(start: number, boundary: number, end: number): void {
    const { items, compare } = this;
    start = gallop(start, boundary, false, (at) => !(+compare(items[boundary], items[at]) < 0));
    if (start === boundary) return;
    end = gallop(boundary, end, true, (at) => +compare(items[at], items[boundary - 1]) < 0);
    if (end > boundary) this.#interleave(start, boundary, end);
  }

  /** Works from the end at which the shorter run lies. Its far item is known to come last. */
  #interleave(start: number, boundary: number, end: number): void {
    const { items, compare } = this;
    const [source, split] = [items.slice(start, end), boundary - start];
    const forward = split <= end - boundary;
    const step = forward ? 1 : -1;
    // `left` and `right` walk the two runs in `source`, until either meets its stop.
    let [left, right, target] = forward ? [0, split, start] : [split - 1, source.length - 1, end - 1];
    const [leftStop, rightStop] = forward ? [split - 1, source.length] : [-1, split];
    const isOver = () => (leftStop - left) * step <= 0 || (rightStop - right) * step <= 0;
    const copy = (from: number, until: number) => {
      for (; from !== until; from += step, target += step) items[target] = source[from];
      return until;
    };
    const seek = (from: number, low: number, high: number, isBefore: (index: number) => boolean) =>
      forward ? gallop(from, high, false, isBefore) : gallop(low, from + 1, true, isBefore) - 1;

    if (forward) right = copy(right, right + 1);
    else left = copy(left, left - 1);
    merging: while (!isOver()) {
      // Positive for wins of the left run in a row, and negative for those of the right.
      for (let streak = 0, most = this.#patience; streak < most && streak > -most;) {
        if (+compare(source[right], source[left]) < 0 === forward) {
          items[target] = source[right];
          right += step;
          streak = streak < 0 ? streak - 1 : -1;
        } else {
          items[target] = source[left];
          left += step;
          streak = streak > 0 ? streak + 1 : 1;
        }
        target += step;
        if (left === leftStop || right === rightStop) break merging;
      }
      this.#patience++;
      for (let longest = STREAK; longest >= STREAK;) {
        this.#patience = Math.max(this.#patience - 1, 1);
        const leftFrom = left;
        left = copy(
          left,
          seek(left, 0, split, (at) => !(+compare(source[right], source[at]) < 0)),
        );
        if (isOver()) break merging;
        const rightFrom = (right = copy(right, right + step));
        if (isOver()) break merging;
        right = copy(
          right,
          seek(right, split, source.length, (at) => +compare(source[at], source[left]) < 0),
        );
        if (isOver()) break merging;
        longest = Math.max((left - leftFrom) * step, (right - rightFrom) * step);
        left = copy(left, left + step);
        if (isOver()) break merging;
      }
      this.#patience++;
    }
    if (forward) copy(right, source.length);
    copy(left, forward ? split : -1);
    if (!forward) copy(right, split - 1);
  }
}
