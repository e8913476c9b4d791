/** A token is not enough to set a server's command, so a browser hands that over to `sigil server`. */

import type { ServerChange } from '#api';
import type { Failure } from '#api/failure';
import { quote } from '#lib/curl';

/** One that is merged with a server that is here already sets nothing. */
export const setsCommand = ({ action, about }: ServerChange) =>
  action === 'added' && !/^https?:\/\//i.test(about);

/** A plan does not show that a URL's headers read the environment, which is refused as a command is. */
export const isCommandRefusal = (failure: Failure | undefined) =>
  failure?.code === 'forbidden' && !!failure.field?.endsWith('.command');

export function importCommand(client: string, entries: string[]): string {
  const only = entries.join(',');
  return `sigil server import ${client} --only${only.startsWith('-') ? '=' : ' '}${quote(only)}`;
}

/** It reads the entry from its input, which keeps the entry's keys out of the shell's history. */
export function addCommand(name: string | undefined, agents: string[]): string {
  const words = [...(name ? [name] : []), ...(agents.length > 0 ? ['--agents', agents.join(',')] : [])];
  return ['sigil server add', ...words.map(quote)].join(' ');
}
