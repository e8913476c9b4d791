// Bundles each folder of src/ that has an index.ts into one module, in the folder given as the
// argument. The module's default export runs the group and returns what it provides.

import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { argv } from 'node:process';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';

const source = join(dirname(fileURLToPath(import.meta.url)), 'src');

const entryPoints = readdirSync(source)
  .map((group) => ({ in: join(source, group, 'index.ts'), out: group }))
  .filter((entry) => existsSync(entry.in));

// An import from another group would bundle a second copy of its classes.
const keepGroupsApart = {
  name: 'keep-groups-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.\// }, ({ path, resolveDir }) =>
      basename(dirname(resolve(resolveDir, path))) === 'shared'
        ? undefined
        : { errors: [{ text: `Reach ${path} through load(), or import only its types.` }] },
    );
  },
};

await build({
  entryPoints,
  outdir: argv[2],
  bundle: true,
  format: 'esm',
  platform: 'neutral',
  target: 'es2023',
  minifySyntax: true,
  plugins: [keepGroupsApart],
  banner: {
    js: 'export default function (native, load) { let provided; const provide = (group) => { provided = group; };',
  },
  footer: { js: 'return provided; }' },
  logLevel: 'warning',
});
