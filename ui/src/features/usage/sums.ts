import type { UsageRow } from '#api';
import { compact, dollars } from '#lib/format';

export type Facet = 'agent' | 'model' | 'upstream';
export type Measure = 'cost' | 'tokens';

export interface Sum {
  /** The value of each facet that it was summed by. */
  names: string[];
  rows: UsageRow[];
  calls: number;
  input: number;
  cached: number;
  output: number;
  tokens: number;
  /** Of the calls whose price is known. */
  cost: number;
  /** The calls whose price is not. */
  unpriced: number;
  /** The calls whose tokens are our estimate. */
  estimated: number;
}

export function nameOf(row: UsageRow, facet: Facet): string {
  const name = row[facet] ?? '';
  return name === '' ? '(other)' : name;
}

export function sumOf(rows: UsageRow[], names: string[] = []): Sum {
  const add = (of: (row: UsageRow) => number) => rows.reduce((sum, row) => sum + of(row), 0);
  return {
    names,
    rows,
    calls: add((row) => row.calls),
    input: add((row) => row.input_tokens),
    cached: add((row) => row.cached_input_tokens),
    output: add((row) => row.output_tokens),
    tokens: add((row) => row.input_tokens + row.output_tokens),
    cost: add((row) => row.priced_cost_usd),
    unpriced: add((row) => row.unpriced_calls),
    estimated: add((row) => row.estimated_calls),
  };
}

/** The largest first. */
export function sumBy(rows: UsageRow[], facets: Facet[], measure: Measure): Sum[] {
  const groups = new Map<string, { names: string[]; rows: UsageRow[] }>();
  for (const row of rows) {
    const names = facets.map((facet) => nameOf(row, facet));
    const key = names.join('\n');
    const group = groups.get(key) ?? { names, rows: [] };
    group.rows.push(row);
    groups.set(key, group);
  }
  const sums = [...groups.values()].map((group) => sumOf(group.rows, group.names));
  return sums.sort((a, b) => b[measure] - a[measure] || b.tokens - a.tokens);
}

/** A cost that leaves calls out says so, and an unknown one never reads as nothing. */
export function reading(sum: Sum, measure: Measure): string {
  if (measure === 'tokens') return compact(sum.tokens);
  if (sum.unpriced === 0) return dollars(sum.cost);
  return sum.cost > 0 ? `≥ ${dollars(sum.cost)}` : 'Unknown';
}
