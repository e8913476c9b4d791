/** Measures how a page keeps up, with the browser's own clocks. */

import type { Page } from '@playwright/test';

/** Event Timing reports nothing quicker than this, and rounds the rest to 8 ms. */
const QUICKEST_MS = 16;

export interface Reading {
  seconds: number;
  requests: number;
  /** The share of the time that the page's main thread was on a CPU. */
  busy: number;
  /** Each task of over 50 ms. All of these are in milliseconds. */
  longTasks: number[];
  /** From each key or click to the next paint. */
  inputs: number[];
  /** From each frame to the next. */
  frames: number[];
}

/** Runs in the page. Counting frames keeps it drawing, so that is done only when asked for. */
function watch([quickest, withFrames]: readonly [number, boolean]) {
  const entries: PerformanceEntry[] = [];
  const observer = new PerformanceObserver((list) => entries.push(...list.getEntries()));
  observer.observe({ type: 'longtask' });
  observer.observe({ type: 'event', durationThreshold: quickest } as PerformanceObserverInit);

  const ending = new AbortController();
  let made = 0;
  for (const type of ['keydown', 'pointerdown'])
    addEventListener(type, () => made++, { capture: true, signal: ending.signal });

  const times: number[] = [];
  const frame = () => {
    times.push(performance.now());
    if (!ending.signal.aborted) requestAnimationFrame(frame);
  };
  if (withFrames) requestAnimationFrame(frame);

  return () => {
    entries.push(...observer.takeRecords());
    observer.disconnect();
    ending.abort();
    const slowest = new Map<number, number>();
    for (const { interactionId: id, duration } of entries as (PerformanceEntry & {
      interactionId?: number;
    })[])
      if (id) slowest.set(id, Math.max(duration, slowest.get(id) ?? 0));
    return {
      longTasks: entries.filter(({ entryType }) => entryType === 'longtask').map(({ duration }) => duration),
      inputs: [...slowest.values(), ...Array<number>(Math.max(0, made - slowest.size)).fill(quickest)],
      frames: times.slice(1).map((time, index) => time - (times[index] ?? time)),
    };
  };
}

export async function probe(page: Page, during: () => Promise<void>, withFrames = false): Promise<Reading> {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable');
  const threadSeconds = async () =>
    (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'ThreadTime')?.value ??
    NaN;

  let requests = 0;
  const count = () => requests++;
  const finish = await page.evaluateHandle(watch, [QUICKEST_MS, withFrames] as const);
  const [began, used] = [performance.now(), await threadSeconds()];
  page.on('request', count);
  await during();
  page.off('request', count);
  const seconds = (performance.now() - began) / 1000;
  const busy = ((await threadSeconds()) - used) / seconds;
  await session.detach();
  return { seconds, requests, busy, ...(await finish.evaluate((end) => end())) };
}
