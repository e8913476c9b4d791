// Bundles each folder under src/ that has an index.ts into one module, in the folder given as the
// argument. The module's default export runs the group and returns what it provides.

import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { argv } from 'node:process';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';

const source = join(dirname(fileURLToPath(import.meta.url)), 'src');

const entryPoints = readdirSync(source, { recursive: true })
  .map((group) => ({ in: join(source, group, 'index.ts'), out: group }))
  .filter((entry) => existsSync(entry.in));

// An import from another group would bundle a second copy of its classes.
const keepGroupsApart = {
  name: 'keep-groups-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.\// }, ({ path, resolveDir }) =>
      !resolveDir.startsWith(source) || basename(dirname(resolve(resolveDir, path))) === 'shared'
        ? undefined
        : { errors: [{ text: `Reach ${path} through load(), or import only its types.` }] },
    );
  },
};

// A polyfill that asks for one of Node's modules, or for another's copy of it, gets the one that scripts get.
const shareBuiltIns = {
  name: 'share-built-ins',
  setup(bundler) {
    // This one is in the same group as the polyfill that asks for it.
    bundler.onResolve({ filter: /^node:querystring$/ }, ({ kind }) =>
      bundler.resolve('unenv/node/querystring', { kind, resolveDir: source }),
    );
    const filter = /^(node:\w+|(safe-)?buffer|events|process\/|stream|string_decoder\/|abort-controller)$/;
    bundler.onResolve({ filter }, ({ path, resolveDir }) =>
      resolveDir.startsWith(source)
        ? undefined
        : { path: path.replace(/^safe-|\/$/, ''), namespace: 'built-in' },
    );
    bundler.onLoad({ filter: /./, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = ${path === 'abort-controller' ? "load('events')" : `load('node/modules').require('${path}')`};`,
    }));
  },
};

await build({
  entryPoints,
  outdir: argv[2],
  bundle: true,
  format: 'esm',
  platform: 'neutral',
  mainFields: ['module', 'main'],
  target: 'es2023',
  minifySyntax: true,
  plugins: [keepGroupsApart, shareBuiltIns],
  banner: {
    js: 'export default function (native, load) { let provided; const provide = (group) => { provided = group; };',
  },
  footer: { js: 'return provided; }' },
  logLevel: 'warning',
});
