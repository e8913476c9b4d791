import { isTauri } from '@tauri-apps/api/core';
import { Failure } from './failure';
import { command } from './hosts/window';

/** What only the shell knows: the answer of its `shell_state` command. */
export interface DesktopState {
  /** A `sigil serve` does the serving. */
  attached: boolean;
  /** Why there is no tray icon. */
  trayProblem: string | null;
}

const shell = {
  state: () => command<DesktopState>('shell_state'),
  quit: () => command<undefined>('quit'),
};

export type Desktop = typeof shell;

/** The app around the window. A browser has none. */
export const desktop: Desktop | undefined = isTauri() ? shell : undefined;

/** Shows a web page in the owner's browser. The address may be a stranger's, so no other scheme is followed. */
export async function openInBrowser(url: string): Promise<void> {
  if (!/^https?:\/\//i.test(url)) throw new Failure('That link is not a web address, so it was not opened.');
  if (!desktop) return void window.open(url, '_blank', 'noopener,noreferrer');
  await command('open_url', { url }).catch(() => {
    throw new Failure('No browser could be opened. Copy the link into one.');
  });
}
