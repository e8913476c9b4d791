/** The palette's commands for capabilities. A first word such as `evict` says what to do with those found. */

import Braces from '@lucide/svelte/icons/braces';
import { act, api, type CapabilityItem } from '#api';
import { navigate, to } from '#lib/router';
import { evict, remove, warm } from '../../features/capabilities/actions';
import { find } from '../../features/capabilities/find';
import { shortName } from '../../features/capabilities/names';
import type { Command } from './commands';

const MAX_SHOWN = 6;

async function removeByName(name: string) {
  const published = await api.publications();
  await remove(
    name,
    published.some(({ capability }) => capability === name),
  );
}

const verbs = [
  { verb: 'Try', run: (name: string) => navigate(to.capability(name, 'try')) },
  { verb: 'Logs', run: (name: string) => navigate(to.capability(name, 'logs')) },
  { verb: 'Schedule', run: (name: string) => navigate(to.capability(name, 'schedule')) },
  { verb: 'Edit', run: (name: string) => navigate(to.edit(name)) },
  { verb: 'Warm', run: warm },
  { verb: 'Evict', run: evict },
  { verb: 'Remove', run: (name: string) => act(() => removeByName(name)) },
];

export const VERBS = verbs.map(({ verb }) => verb.toLowerCase());

/** Those whose verb begins with `text`. Once a name follows the verb, it may be another capability's. */
export function actionsOn(name: string, text: string): Command[] {
  return verbs
    .filter(({ verb }) => verb.toLowerCase().startsWith(text.toLowerCase()))
    .map(({ verb, run }) => ({ label: `${verb} ${name}`, icon: Braces, run: () => run(name) }));
}

/** `here` is the capability whose page is open, which wins among equals. */
export async function capabilitiesFor(text: string, here: string | undefined): Promise<Command[]> {
  const [first = '', ...rest] = text.split(/\s+/);
  const action = rest.length > 0 ? verbs[VERBS.indexOf(first.toLowerCase())] : undefined;
  const contains = action ? rest.join(' ') : text;
  const query = { contains, sort: 'last_access', order: 'desc', limit: action ? 1000 : 100 } as const;
  const { items } = await (action ? api.capabilities(query) : find(query));

  const words = contains.toLowerCase().split(/\s+/);
  const isExact = (name: string) => `--${name}`.endsWith(`--${words.join('-')}`);
  // An agent's name alone is in all of its capabilities' names, and says nothing about which is meant.
  const isNamed = (item: CapabilityItem) =>
    words.every((word) => item.capability.includes(word)) &&
    words.some((word) => word.includes('--') || shortName(item).includes(word));
  const rank = (item: CapabilityItem) =>
    (isExact(item.capability) ? 0 : isNamed(item) ? 2 : 4) + (item.capability === here ? 0 : 1);

  // A description is good enough to find one by, and not to act on it.
  const best = items
    .filter((item) => !action || isNamed(item))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MAX_SHOWN);
  return best.map(({ capability, description }) => ({
    label: action ? `${action.verb} ${capability}` : capability,
    note: description,
    icon: Braces,
    run: () => (action ? action.run(capability) : navigate(to.capability(capability))),
  }));
}
