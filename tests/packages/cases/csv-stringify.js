import { stringify } from 'csv-stringify/sync';

return {
  csv: stringify(
    [
      { a: 1, b: 'x, "y"' },
      { a: 2, b: null },
    ],
    { header: true },
  ),
};
