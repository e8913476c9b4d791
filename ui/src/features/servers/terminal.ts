/** A token is not enough to set a server's command, so a browser hands that over to `sigil server`. */

import { quote } from '#lib/curl';

export function importCommand(client: string, entries: string[]): string {
  const only = entries.join(',');
  return `sigil server import ${client} --only${only.startsWith('-') ? '=' : ' '}${quote(only)}`;
}

/** It reads the entry from its input, which keeps the entry's keys out of the shell's history. */
export function addCommand(name: string | undefined, agents: string[]): string {
  const words = [...(name ? [name] : []), ...(agents.length > 0 ? ['--agents', agents.join(',')] : [])];
  return ['sigil server add', ...words.map(quote)].join(' ');
}
