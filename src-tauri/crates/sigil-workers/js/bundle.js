// Bundles the guard, the dispatcher, the gateway and the timetable into the folder given as the argument.

import { argv } from 'node:process';

import { build } from 'esbuild';

const options = {
  absWorkingDir: import.meta.dirname,
  outdir: argv[2],
  bundle: true,
  format: 'esm',
  platform: 'neutral',
  mainFields: ['module'],
  target: 'es2023',
  minify: true,
  external: ['cloudflare:workers', 'node:async_hooks'],
  logLevel: 'warning',
};

// The sandbox's `console` writes to a free variable, `native`.
await build({ ...options, entryPoints: { guard: 'src/guard/index.ts' }, inject: ['src/guard/native.ts'] });
await build({
  ...options,
  entryPoints: {
    dispatcher: 'src/dispatcher.ts',
    gateway: 'src/gateway/index.ts',
    timetable: 'src/timetable.ts',
  },
});
