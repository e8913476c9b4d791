// What scripts/bench-window runs. It judges no figure: vitest is here for the window tests' desktop, which it
// clears away afterwards.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Desktop } from '../support/desktop';
import { Home } from '../support/home';
import { nameOf, start, WINDOW, type Started } from '../support/processes';
import { Screen } from '../support/screen';
import { card, Window } from '../support/window';
import { Load } from './load';
import { usageOf } from './usage';

const RATE = Number(process.env.SIGIL_RATE ?? 5000);
const NAMES = Array.from({ length: 100 }, (_, number) => `sum-${number}`);
const SETTLE_MS = 3000;
const SAMPLE_MS = 6000;
const SWITCHES = ['Capabilities', 'Traffic', 'Breakers', 'Overview'];

function row(label: string, ...cells: string[]): void {
  console.log(label.padEnd(34) + cells.map((cell) => cell.padStart(13)).join(''));
}

async function fill(home: Home): Promise<void> {
  for (const name of NAMES) await home.deploy({ name, execute: 'return { sum: 1 + 2 }' });
}

/** Gives the calls answered a second since it was called. */
function rateOf(load?: Load): () => string {
  const [began, before] = [performance.now(), load?.answered ?? 0];
  return () => ((((load?.answered ?? 0) - before) / (performance.now() - began)) * 1000).toFixed(0);
}

async function sample(label: string, app: Started, load?: Load): Promise<void> {
  await sleep(SETTLE_MS);
  const [before, began, rate] = [usageOf(app), performance.now(), rateOf(load)];
  await sleep(SAMPLE_MS);
  const [after, seconds] = [usageOf(app), (performance.now() - began) / 1000];
  const share = (key: 'cpuSeconds' | 'windowCpuSeconds') =>
    `${(((after[key] - before[key]) / seconds) * 100).toFixed(1)} %`;
  const memory = [after.megabytes, after.webviewMegabytes].map((size) => `${size.toFixed(0)} MB`);
  row(label, rate(), share('cpuSeconds'), share('windowCpuSeconds'), ...memory);
}

test('CPU and memory', async () => {
  const home = new Home();
  const [, screen] = [await Desktop.withTray(home), await Screen.of(home)];
  const app = start(WINDOW, [], home.env);
  await screen.hasWindows(1);
  await fill(home);
  const both = async (state: string) => {
    await sample(`${state}, idle`, app);
    await Load.during(home, NAMES, RATE, (load) => sample(`${state}, serving`, app, load));
  };

  console.log(`\nThe Overview, with ${NAMES.length} capabilities resident. 100 % is one core.`);
  row('Window', 'Calls/s', 'CPU', "Window's", 'Memory', "Webview's");
  await both('Shown');
  await screen.set('add', 'hidden');
  await expect.poll(() => screen.state()).toContain('HIDDEN');
  await both('Minimised');
  await screen.close();
  await expect.poll(() => app.survivors().map(nameOf)).not.toContain('WebKitWebProces');
  await both('Closed to the tray');
});

/** In the page: the time from a click on a screen's link to the frame that follows its first drawing. */
function timeSwitch(screen: string, done: (ms: number) => void): void {
  const began = performance.now();
  const links = [...document.querySelectorAll<HTMLElement>('nav[aria-label=Screens] a')];
  links.find((link) => link.textContent.includes(screen))?.click();
  const look = () => {
    const isThere = document.querySelector('h1')?.textContent.includes(screen);
    requestAnimationFrame(isThere ? () => done(performance.now() - began) : look);
  };
  look();
}

test('how quickly the window answers', async () => {
  const home = new Home();
  await Desktop.withTray(home);
  const window = await Window.open(home);
  await fill(home);
  await window.shows(card('Slots'), `${NAMES.length} of`);
  // A screen's code is loaded at its first showing.
  for (const screen of SWITCHES) await window.goTo(screen);

  const switchAbout = async (label: string, load?: Load) => {
    const [times, rate]: [number[], () => string] = [[], rateOf(load)];
    for (const screen of [...SWITCHES, ...SWITCHES, ...SWITCHES]) {
      await sleep(400);
      times.push(await window.driver.executeAsyncScript(timeSwitch, screen));
    }
    times.sort((a, b) => a - b);
    const figures = [times[times.length / 2], times.at(-1)];
    row(label, rate(), ...figures.map((ms = NaN) => `${ms.toFixed(0)} ms`));
  };
  console.log();
  row('From a click to the next screen', 'Calls/s', 'Median', 'Slowest');
  await switchAbout('Idle');
  await Load.during(home, NAMES, RATE, (load) => switchAbout('Serving', load));
});
