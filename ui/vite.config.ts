/// <reference types="vitest/config" />
import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';

export default defineConfig({
  // The same files are served at the window's root and at /_console/.
  base: './',
  plugins: [svelte()],
  // The content security policy takes no fonts from data: URLs.
  build: {
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    rolldownOptions: { checks: { bundlerTimings: false } },
  },
  test: {
    projects: [
      { extends: true, test: { name: 'unit', include: ['src/**/*.test.ts'] } },
      {
        test: {
          name: 'window',
          include: ['tests/**/*.test.ts'],
          fileParallelism: false,
          // With no GPU, a webview's start takes seconds of CPU time, and on a busy machine most of a minute.
          testTimeout: 600_000,
          hookTimeout: 150_000,
          expect: { poll: { timeout: 120_000, interval: 100 } },
        },
      },
      {
        test: {
          name: 'cost',
          include: ['tests/cost/measure.ts'],
          testTimeout: 600_000,
          expect: { poll: { timeout: 120_000, interval: 100 } },
        },
      },
    ],
  },
});
