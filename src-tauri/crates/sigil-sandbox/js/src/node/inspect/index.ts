// `util.inspect`, `util.format` and `util.parseArgs`, from packages that are Node's own code. They are
// large, and most code that imports `node:util` never calls them.

import { parseArgs } from '@pkgjs/parseargs';
import extracted from 'node-inspect-extracted';

export interface Group {
  inspect: (value: unknown, options?: object) => string;
  format: (...args: unknown[]) => string;
  formatWithOptions: (options: object, ...args: unknown[]) => string;
  parseArgs: typeof parseArgs;
  stripVTControlCharacters: (text: string) => string;
}
provide({ ...(extracted as object), parseArgs });
