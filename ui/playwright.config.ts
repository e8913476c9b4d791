import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { defineConfig } from '@playwright/test';

const onPath = (name: string) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

/** The system's own Chromium, or else its Chrome, so that no browser is downloaded. */
const executablePath = process.env.CHROMIUM ?? onPath('chromium') ?? onPath('chromium-browser');

export default defineConfig({
  testDir: 'e2e',
  outputDir: 'test-results/e2e',
  reporter: 'list',
  workers: 1,
  // Only bounds for a test that is failing: nothing waits for a time to pass.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    ...(executablePath ? { launchOptions: { executablePath } } : { channel: 'chrome' }),
    actionTimeout: 30_000,
    viewport: { width: 1280, height: 800 },
    locale: 'en-GB',
    timezoneId: 'UTC',
    permissions: ['clipboard-read', 'clipboard-write'],
    contextOptions: { reducedMotion: 'reduce' },
    screenshot: 'only-on-failure',
  },
  projects: [
    { name: 'screens', testMatch: '*.spec.ts' },
    { name: 'screenshots', testMatch: '*.shots.ts', timeout: 1_200_000 },
    { name: 'bench', testMatch: '*.bench.ts', timeout: 1_200_000 },
  ],
});
