/** The palette's commands for capabilities. A first word such as `evict` says what to do with those found. */

import Braces from '@lucide/svelte/icons/braces';
import { act, api } from '#api';
import { navigate, to } from '#lib/router';
import { evict, remove, warm } from '../../features/capabilities/actions';
import { find } from '../../features/capabilities/find';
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

export function actionsOn(name: string): Command[] {
  return verbs.map(({ verb, run }) => ({ label: `${verb} ${name}`, icon: Braces, run: () => run(name) }));
}

export async function capabilitiesFor(text: string): Promise<Command[]> {
  const [first = '', ...rest] = text.split(/\s+/);
  const action = rest.length > 0 ? verbs[VERBS.indexOf(first.toLowerCase())] : undefined;
  const contains = action ? rest.join(' ') : text;
  const query = { contains, sort: 'last_access', order: 'desc', limit: 100 } as const;
  // A guess is good enough to look at, and not to act on.
  const { items } = await (action ? api.capabilities(query) : find(query));

  const typed = contains.toLowerCase();
  const rank = (name: string) => (`--${name}`.endsWith(`--${typed}`) ? 0 : name.includes(typed) ? 1 : 2);
  const best = items.toSorted((a, b) => rank(a.capability) - rank(b.capability)).slice(0, MAX_SHOWN);
  return best.map(({ capability, description }) => ({
    label: action ? `${action.verb} ${capability}` : capability,
    note: description,
    icon: Braces,
    run: () => (action ? action.run(capability) : navigate(to.capability(capability))),
  }));
}
