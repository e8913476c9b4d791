import { derivative, evaluate, inv, round, sqrt } from 'mathjs';

return {
  sum: evaluate('1.2 * (2 + 4.5)'),
  inches: evaluate('12.7 cm to inch').toString(),
  root: sqrt(-4).toString(),
  inverse: round(
    inv([
      [1, 2],
      [3, 4],
    ]),
    3,
  ),
  slope: derivative('x^2 + x', 'x').toString(),
};
