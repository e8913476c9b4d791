import { expect, test } from 'vitest';
import { row } from './fixtures';
import { reading, sumBy, sumOf, type Facet, type Measure } from './sums';

const rows = [row('ada', 'small', 0), row('ada', 'large', 2), row('ada', '', null), row('bob', 'large', 3.5)];

test.each<[Facet[], Measure, string[]]>([
  [['agent'], 'cost', ['bob $3.50', 'ada ≥ $2.00']],
  [['agent'], 'tokens', ['ada 300', 'bob 100']],
  [['model'], 'cost', ['large $5.50', 'small $0.00', '(other) Unknown']],
  [['upstream', 'agent'], 'tokens', ['hosted ada 300', 'hosted bob 100']],
])('by %s, as %s', (facets, measure, expected) => {
  const sums = sumBy(rows, facets, measure);
  expect(sums.map((sum) => [...sum.names, reading(sum, measure)].join(' '))).toEqual(expected);
});

test('a total adds up every count', () => {
  expect(sumOf(rows)).toMatchObject({
    calls: 4,
    input: 360,
    cached: 160,
    output: 40,
    cost: 5.5,
    unpriced: 1,
  });
});
