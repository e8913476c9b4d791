// Every digit of every result. `pow` is left to the system's library, as `**` has to be.

import { each } from './kit/index.js';
import { seeded } from './kit/seeded.js';

const UNARY =
  'acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh tan tanh'.split(
    ' ',
  );
const EDGES = [
  0,
  5e-324,
  1e-300,
  2 ** -28,
  0.5,
  1,
  2,
  Math.PI,
  10,
  710,
  1000,
  2 ** 28,
  1e22,
  1.7e308,
  Infinity,
]
  .flatMap((size) => [size, -size])
  .concat(NaN);

/** Both signs, and mostly the sizes that people use. */
function numbers(count) {
  const pick = seeded();
  const scales = [1, 1, 1, 3, 10, 10, 700, 1e6, 1e-3, 1e-9, 1e15, 1e200, 1e-200];
  return Array.from(
    { length: count },
    () => (pick(1_300_003) / 1_000_003 - 0.3) * scales[pick(scales.length)],
  );
}

const pairs = () => [
  ...EDGES.flatMap((a) => EDGES.map((b) => [a, b])),
  ...numbers(1000).map((a, place, all) => [a, all.at(place - 1)]),
];

export default {
  ...Object.fromEntries(UNARY.map((name) => [name, () => [...EDGES, ...numbers(1000)].map(Math[name])])),
  atan2: () => pairs().map(([y, x]) => Math.atan2(y, x)),
  hypotOfTwo: () => pairs().map(([a, b]) => Math.hypot(a, b)),
  hypotOfAnyNumber: () => numbers(600).map((_, at, all) => Math.hypot(...all.slice(at, at + (at % 9)))),
  oddArguments: () =>
    each([undefined, null, '3', 'x', [4], { valueOf: () => 2 }, 1n, Symbol()], (value) => [
      Math.sin(value),
      Math.atan2(1, value),
      Math.hypot(Infinity, value),
      Math.hypot(0, value),
    ]),
  asBuiltIns: () => [
    Object.keys(Math),
    [...UNARY, 'atan2', 'hypot'].map((name) => [Math[name].name, Math[name].length]),
  ],
};
