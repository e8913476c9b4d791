// `node:perf_hooks`: a clock that counts from the instance's start, with marks and measures.

import { refusals } from '../shared/errors.ts';

type Point = string | number | undefined;

interface Span {
  start?: Point;
  end?: Point;
  duration?: number;
  detail?: unknown;
}

const clock = load('core').builtIns.performance;

class PerformanceEntry {
  constructor(
    readonly name: string,
    readonly entryType: 'mark' | 'measure',
    readonly startTime: number,
    readonly duration: number,
    readonly detail: unknown = null,
  ) {}

  toJSON(): object {
    return Object.assign({}, this);
  }
}

let entries: PerformanceEntry[] = [];

function record(...fields: ConstructorParameters<typeof PerformanceEntry>): PerformanceEntry {
  const entry = new PerformanceEntry(...fields);
  entries.push(entry);
  return entry;
}

function timeOf(point: Point): number | undefined {
  if (typeof point !== 'string') return point;
  const mark = entries.findLast(({ name, entryType }) => name === point && entryType === 'mark');
  if (!mark) throw new DOMException(`The "${point}" performance mark has not been set`, 'SyntaxError');
  return mark.startTime;
}

function select(name?: string, type?: string): PerformanceEntry[] {
  return entries
    .filter((entry) => entry.name === (name ?? entry.name) && entry.entryType === (type ?? entry.entryType))
    .sort((one, other) => one.startTime - other.startTime);
}

function clear(type: string, name?: string): void {
  const cleared = new Set(select(name, type));
  entries = entries.filter((entry) => !cleared.has(entry));
}

const performance = {
  timeOrigin: Date.now() - clock.now(),
  now: () => clock.now(),
  mark: (name: string, options?: { startTime?: number; detail?: unknown }) =>
    record(name, 'mark', options?.startTime ?? clock.now(), 0, options?.detail),
  measure(name: string, first?: Point | Span, last?: Point): PerformanceEntry {
    const { duration, detail, ...span }: Span =
      typeof first === 'object' ? first : { start: first, end: last };
    const [from, to] = [timeOf(span.start), timeOf(span.end)];
    const end = to ?? (from !== undefined && duration !== undefined ? from + duration : clock.now());
    const start = from ?? (duration === undefined ? 0 : end - duration);
    return record(name, 'measure', start, end - start, detail);
  },
  getEntries: () => select(),
  getEntriesByName: select,
  getEntriesByType: (type: string) => select(undefined, type),
  clearMarks: clear.bind(undefined, 'mark'),
  clearMeasures: clear.bind(undefined, 'measure'),
  ...refusals('performance', 'eventLoopUtilization timerify', 'Use performance.now()'),
};

export const perfHooks = {
  PerformanceEntry,
  constants: {},
  performance,
  ...refusals(
    'perf_hooks',
    'PerformanceMark PerformanceMeasure PerformanceObserver createHistogram monitorEventLoopDelay',
    'Use performance.mark() and performance.measure()',
  ),
};
