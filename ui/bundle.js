// Builds the UI into the folder given as the argument, for a build script that finds no dist/.

import { argv } from 'node:process';
import { build } from 'vite';

await build({ logLevel: 'warn', build: { outDir: argv[2], emptyOutDir: true } });
