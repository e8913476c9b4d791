/** uPlot, in the console's look. A canvas knows no CSS, so the colours are read, and read again with the theme. */

import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import type { TrafficSeries } from '#api';
import type { Measure } from './measures';
import { tickLabel } from './times';

const FONT = '11px "Inter Variable", system-ui, sans-serif';

export class Plot {
  readonly #plot: uPlot;
  readonly #measure: Measure;
  readonly #parent: HTMLElement;
  readonly #colours = new Map<string, string>();
  readonly #ending = new AbortController();
  #span: [number, number] = [0, 1];

  /** `onpoint` is told the index of the point under the pointer. */
  constructor(parent: HTMLElement, measure: Measure, onpoint: (index: number | undefined) => void) {
    this.#parent = parent;
    this.#measure = measure;
    const size = () => ({ width: parent.clientWidth, height: parent.clientHeight });
    const axis = { font: FONT, stroke: this.#colour('--muted'), ticks: { show: false } };
    const options: uPlot.Options = {
      ...size(),
      ms: 1,
      padding: [8, 12, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: {
        x: { range: () => this.#span },
        y: { range: (_, __, largest: number | null) => [0, measure.top(largest ?? 0)] },
      },
      axes: [
        {
          ...axis,
          size: 22,
          space: 52,
          grid: { show: false },
          values: (_, times) => times.map(tickLabel),
        },
        {
          ...axis,
          size: 44,
          grid: { stroke: this.#colour('--line'), width: 1 },
          splits: (_, __, ___, top) => [0, top / 2, top],
          values: (_, values) => values.map(measure.tick),
        },
      ],
      series: [{}, ...this.#drawn().map(({ colour }) => this.#look(colour))],
      hooks: { setCursor: [({ cursor }) => onpoint(cursor.idx ?? undefined)] },
    };
    this.#plot = new uPlot(options, [[], ...measure.lines.map(() => [])], parent);

    const resized = new ResizeObserver(() => this.#plot.setSize(size()));
    resized.observe(parent);
    const restyled = new MutationObserver(() => this.#restyle());
    restyled.observe(document.documentElement, { attributeFilter: ['data-theme'] });
    const { signal } = this.#ending;
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#restyle(), { signal });
    signal.addEventListener('abort', () => [resized, restyled].forEach((it) => it.disconnect()));
  }

  show({ from, step_ms: step, points }: TrafficSeries): void {
    this.#span = [from, (points.at(-1)?.at ?? from) + step];
    const times = points.map(({ at }) => at + step / 2);
    // An empty bar would still be drawn, as a line.
    const drawn = (value: number | null) => (this.#measure.bars && value === 0 ? null : value);
    this.#plot.setData([times, ...this.#drawn().map(({ of }) => points.map((point) => drawn(of(point))))]);
  }

  destroy(): void {
    this.#ending.abort();
    this.#plot.destroy();
  }

  /** From the bottom up: the headline lies over the other lines, and under the other bars. */
  #drawn() {
    return this.#measure.bars ? this.#measure.lines : this.#measure.lines.toReversed();
  }

  #look(colour: string): uPlot.Series {
    const paint = this.#colour(colour);
    if (this.#measure.bars)
      return {
        fill: paint,
        width: 0,
        points: { show: false },
        paths: uPlot.paths.bars?.({ size: [1, 6, 1] }),
      };
    // A point with no neighbour makes no line, so it gets a dot.
    const alone: uPlot.Series.Points.Filter = ({ data }, index) => {
      const values = Array.from(data[index] ?? []);
      const has = (at: number) => typeof values[at] === 'number';
      return [...values.keys()].filter((at) => has(at) && !has(at - 1) && !has(at + 1));
    };
    return {
      stroke: paint,
      width: 1.5,
      points: { show: false, size: 4, width: 0, fill: paint, filter: alone },
    };
  }

  #colour(token: string): () => string {
    return () => {
      if (!this.#colours.has(token)) {
        this.#parent.style.color = `var(${token})`;
        this.#colours.set(token, getComputedStyle(this.#parent).color);
      }
      return this.#colours.get(token) ?? '';
    };
  }

  #restyle(): void {
    this.#colours.clear();
    this.#plot.redraw(true, true);
  }
}
