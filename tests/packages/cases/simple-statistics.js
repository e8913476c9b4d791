import * as ss from 'simple-statistics';

const values = [2, 4, 4, 4, 5, 5, 7, 9];
return {
  mean: ss.mean(values),
  deviation: ss.standardDeviation(values),
  line: ss.linearRegression([
    [0, 1],
    [1, 3],
    [2, 5],
  ]),
};
