/** Measures the console while the port is busy, and judges nothing. `scripts/bench-console` runs it. */

import { setTimeout as sleep } from 'node:timers/promises';
import { button, expect, test } from './support';
import { Load } from './support/load';
import { probe } from './support/probe';

const RATE = Number(process.env.SIGIL_RATE ?? 5000);
const ROWS = Number(process.env.SIGIL_ROWS ?? 10_000);
const SECONDS = Number(process.env.SIGIL_SECONDS ?? 12);

/** Most calls go to this many, which stay resident. */
const HOT = Math.min(400, ROWS);
/** One call in this many goes to any of the others, so that the slot map and the evictions keep changing. */
const COLD_EVERY = 250;

const named = (number: number) => `tool-${number}`;
const pick = (call: number) => named(call % COLD_EVERY ? call % HOT : (HOT + call / COLD_EVERY) % ROWS);

/** The median, the 95th percentile and the largest. */
function spread(values: number[]): string {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share: number) => Math.round(sorted[Math.ceil(share * sorted.length) - 1] ?? NaN);
  return values.length > 0 ? [0.5, 0.95, 1].map(at).join(' / ') : '';
}

test.use({ contextOptions: { reducedMotion: 'no-preference' } });

test('the console under load', async ({ page, sigil, open }) => {
  await sigil.deployMany(ROWS, named);
  const scroller = page.getByRole('grid', { name: 'Capabilities' }).locator('..');
  let waits: number[] = [];

  const scenes = [
    {
      name: 'Overview, arrows in the slot map',
      place: '',
      start: () => page.getByRole('radiogroup', { name: 'Slot map' }).getByRole('radio').first().focus(),
      step: async (turn: number) => {
        // A resident can be evicted from under the focus.
        if (turn % 10 === 0) await page.locator('input[name=slot]').nth(100).focus();
        await page.keyboard.press('ArrowRight');
      },
    },
    {
      name: 'Traffic, typing a search',
      place: 'traffic',
      start: () => page.getByRole('searchbox').focus(),
      step: (turn: number) => page.keyboard.press(turn % 2 ? 'Backspace' : 't'),
    },
    {
      name: 'List, Page Down',
      place: 'capabilities',
      start: async () => {
        await button(page, 'Capability').click();
        await page.getByRole('grid').focus();
      },
      step: () => page.keyboard.press('PageDown'),
    },
    {
      name: 'List, the wheel',
      place: 'capabilities',
      frames: true,
      restMs: 16,
      start: () => scroller.hover(),
      step: () => page.mouse.wheel(0, 100),
    },
    {
      name: 'List, jumps',
      place: 'capabilities',
      start: () => scroller.hover(),
      step: async (turn: number) => void waits.push(await scroller.evaluate(jump, (turn * 0.618) % 1)),
    },
  ];

  const rows = [];
  for (const rate of [0, RATE]) {
    const load = rate > 0 ? new Load(sigil, rate, pick) : undefined;
    try {
      for (const { name, place, start, step, frames, restMs = 200 } of scenes) {
        await open(place);
        await start();
        await sleep(2000);
        waits = [];
        const before = load?.answered ?? 0;
        const use = async () => {
          const end = performance.now() + SECONDS * 1000;
          for (let turn = 0; performance.now() < end; turn++) await Promise.all([step(turn), sleep(restMs)]);
        };
        const { seconds, requests, busy, longTasks, ...timings } = await probe(page, use, frames);
        rows.push([
          name,
          Math.round(((load?.answered ?? 0) - before) / seconds),
          (requests / seconds).toFixed(1),
          `${Math.round(busy * 100)}%`,
          longTasks.length > 0 ? `${longTasks.length}, up to ${Math.round(Math.max(...longTasks))}` : 0,
          ...[timings.inputs, timings.frames, waits].map(spread),
        ]);
      }
    } finally {
      load?.stop();
    }
    expect(load?.failed ?? 0, 'calls that failed').toBe(0);
  }

  const heads = ['Scene', 'Calls/s', "Page's requests/s", 'Main thread', 'Long tasks'];
  heads.push('Input to paint', 'Between frames', 'Jump to rows');
  console.log(
    `${ROWS} capabilities. Times are in ms, as p50 / p95 / max; an input counts as 16 at the least.\n`,
  );
  for (const row of [heads, heads.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
});

/** Runs in the page: scrolls to this share of the list, and gives the time until the rows there are drawn. */
async function jump(scroller: Element, share: number): Promise<number> {
  const began = performance.now();
  scroller.scrollTo(0, share * (scroller.scrollHeight - scroller.clientHeight));
  do await new Promise(requestAnimationFrame);
  while (scroller.querySelector('[aria-label=Loading]'));
  return performance.now() - began;
}
