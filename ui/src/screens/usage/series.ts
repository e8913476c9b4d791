/** The coloured parts of the screen's bars, and the scale of its chart. */

import type { UsageRow } from '#api';
import { nameOf, sumBy, sumOf, type Facet, type Measure, type Sum } from '../../features/usage/sums';

const COLOURS = 6;

export interface Series {
  label: string;
  colour: string;
  has: (row: UsageRow) => boolean;
}

export interface Part {
  series: Series;
  sum: Sum;
}

/** One for each of the largest, and a grey one for all the rest. */
export function seriesOf(rows: UsageRow[], facet: Facet, measure: Measure): Series[] {
  const names = sumBy(rows, [facet], measure).flatMap((sum) => sum.names);
  const largest = names.slice(0, COLOURS);
  const series = largest.map((label, index) => ({
    label,
    colour: `var(--series-${index + 1})`,
    has: (row: UsageRow) => nameOf(row, facet) === label,
  }));
  const rest = {
    label: names[COLOURS + 1] === undefined ? (names[COLOURS] ?? '') : `${names.length - COLOURS} more`,
    colour: 'var(--series-rest)',
    has: (row: UsageRow) => !largest.includes(nameOf(row, facet)),
  };
  return names.length > COLOURS ? [...series, rest] : series;
}

export function partsOf(rows: UsageRow[], all: Series[]): Part[] {
  return all.map((series) => ({ series, sum: sumOf(rows.filter(series.has)) }));
}

/** A round number that is no less than `largest`, and whose half is round too. The least is 2 cents. */
export function scaleTop(largest: number): number {
  if (largest <= 0) return 1;
  if (largest <= 0.02) return 0.02;
  const power = 10 ** Math.floor(Math.log10(largest));
  return ([1, 1.2, 1.6, 2, 4, 6, 8].find((step) => step * power >= largest) ?? 10) * power;
}
