import { readFileSync } from 'node:fs';
import { nameOf, statOf, type Started } from '../support/processes';

/** What /proc counts CPU time in, on every Linux. */
const TICKS_A_SECOND = 100;

function cpuSeconds(folder: string | number): number {
  const [user, system] = statOf(folder).slice(11, 13);
  return (Number(user ?? 0) + Number(system ?? 0)) / TICKS_A_SECOND;
}

/** A page that several processes share is divided among them. */
function megabytes(pid: number): number {
  return Number(/^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1]) / 1024;
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

/** What an app and all that it started have used so far. */
export function usageOf(app: Started) {
  const all = app.survivors();
  const webview = all.filter((pid) => nameOf(pid).startsWith('WebKit'));
  const mainThread = `${app.child.pid ?? 0}/task/${app.child.pid ?? 0}`;
  return {
    cpuSeconds: sum(all.map(cpuSeconds)),
    /** Of the webview's processes, and the thread that draws the window and the tray. */
    windowCpuSeconds: sum([mainThread, ...webview].map(cpuSeconds)),
    megabytes: sum(all.map(megabytes)),
    webviewMegabytes: sum(webview.map(megabytes)),
  };
}
