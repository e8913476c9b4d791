import * as d3 from 'd3';

const data = [3, 7, 4, 9];
const x = d3.scaleLinear([0, data.length - 1], [0, 300]);
const y = d3.scaleLinear([0, d3.max(data)], [100, 0]).nice();
return { path: d3.line((_, i) => x(i), y)(data), ticks: y.ticks(5), label: d3.format(',.2f')(12345.678) };
