import type { ServerEdit, ServerView } from '#api';

type Settings = Pick<ServerView, 'agents' | 'allow' | 'mode' | 'type'>;

/** What the owner has touched, as the form holds it. */
export type Draft = Partial<Pick<Settings, 'mode' | 'type'> & { agents: AgentChange; allow: string }>;

/** Kept as a change, so that it adds to what is done to the list elsewhere meanwhile. */
interface AgentChange {
  added: string[];
  removed: string[];
}

const without = (names: string[], others: string[]) => names.filter((name) => !others.includes(name));

export const changeBetween = (saved: string[], chosen: string[]): AgentChange => ({
  added: without(chosen, saved),
  removed: without(saved, chosen),
});

export const agentsAfter = (saved: string[], change: AgentChange | undefined): string[] =>
  change ? [...without(saved, change.removed), ...without(change.added, saved)] : saved;

/** Only what differs, so that a save neither undoes a change made elsewhere nor writes defaults into the file. */
export function editOf(saved: Settings, { agents: change, allow, mode, type }: Draft): ServerEdit {
  const agents = agentsAfter(saved.agents, change);
  const globs = allow?.split(/[\s,]+/).filter(Boolean);
  const differ = (one: string[], other: string[]) => one.toSorted().join() !== other.toSorted().join();
  return {
    ...(differ(agents, saved.agents) && { agents }),
    ...(globs && differ(globs, saved.allow) && { allow: globs }),
    ...(mode && mode !== saved.mode && { mode }),
    ...(type && type !== saved.type && { type }),
  };
}
