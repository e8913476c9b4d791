import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import type { Home } from './home';
import { eventually, start } from './processes';

const TITLE = 'Sigil Console';

async function run(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args)).stdout;
}

/** What another program finds on the clipboard. */
export const clipboard = () => run('xclip', '-out', '-selection', 'clipboard');

/** A window manager on the test's display, and the app's window as that sees it. */
export class Screen {
  static async of(home: Home): Promise<Screen> {
    start('openbox', ['--sm-disable'], home.env);
    await eventually(() => run('wmctrl', '-m'));
    return new Screen();
  }

  async windows(): Promise<{ id: string; width: number; height: number }[]> {
    const lines = (await run('wmctrl', '-lG')).split('\n').filter((line) => line.endsWith(TITLE));
    return lines.map((line) => {
      const [id = '', , , , width, height] = line.split(/\s+/);
      return { id, width: Number(width), height: Number(height) };
    });
  }

  async hasWindows(count: number): Promise<void> {
    await expect.poll(() => this.windows(), { message: 'the windows' }).toHaveLength(count);
  }

  async hasSize(width: number, height: number): Promise<void> {
    await expect.poll(() => this.windows()).toMatchObject([{ width, height }]);
  }

  /** As in `_NET_WM_STATE_HIDDEN`, which is minimised. */
  async state(): Promise<string> {
    return run('xprop', '-id', await this.#id(), '_NET_WM_STATE');
  }

  /** As its close button does. */
  async close(): Promise<void> {
    await run('wmctrl', '-ic', await this.#id());
    await this.hasWindows(0);
  }

  async resize(width: number, height: number): Promise<void> {
    await run('wmctrl', '-ir', await this.#id(), '-e', `0,-1,-1,${width},${height}`);
  }

  async set(change: 'add' | 'remove', state: 'hidden' | 'maximized_vert,maximized_horz'): Promise<void> {
    await run('wmctrl', '-ir', await this.#id(), '-b', `${change},${state}`);
  }

  #id(): Promise<string> {
    return eventually(async () => {
      const [window] = await this.windows();
      if (!window) throw new Error('There is no window');
      return window.id;
    });
  }
}
