// Builds dist/: Node 20 does not run TypeScript.

import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { pid } from 'node:process';

import { build } from 'esbuild';

const options = {
  absWorkingDir: import.meta.dirname,
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  write: false,
  logLevel: 'warning',
};
const builds = await Promise.all([
  build({
    ...options,
    entryPoints: ['src/main.ts', 'src/parity.ts'],
    platform: 'node',
    external: ['esbuild', 'miniflare', 'workerd'],
  }),
  build({ ...options, entryPoints: ['workers/host.ts', 'workers/bindings.ts'], platform: 'neutral' }),
]);

// Another test run may be starting a double from these files right now.
for (const { path, contents } of builds.flatMap((result) => result.outputFiles)) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${pid}`, contents);
  renameSync(`${path}.${pid}`, path);
}
