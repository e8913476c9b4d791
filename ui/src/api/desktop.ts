import { isTauri } from '@tauri-apps/api/core';
import { command } from './hosts/window';

/** What only the shell knows: `Standing` in src-tauri/src/life.rs. */
export interface Standing {
  /** A `sigil serve` does the serving. */
  attached: boolean;
  /** Why there is no tray icon. */
  trayProblem: string | null;
}

const shell = {
  standing: () => command<Standing>('standing'),
  quit: () => command<undefined>('quit'),
};

export type Desktop = typeof shell;

/** The app around the window. A browser has none. */
export const desktop: Desktop | undefined = isTauri() ? shell : undefined;
