import type { ServerEdit, ServerView } from '#api';

type Settings = Pick<ServerView, 'agents' | 'allow' | 'mode' | 'type'>;

/** What the owner has touched, as the form holds it. */
export type Draft = Partial<Omit<Settings, 'allow'> & { allow: string }>;

/** Only what differs, so that a save neither undoes a change made elsewhere nor writes defaults into the file. */
export function editOf(saved: Settings, { agents, allow, mode, type }: Draft): ServerEdit {
  const globs = allow?.split(/[\s,]+/).filter(Boolean);
  const differ = (one: string[], other: string[]) => one.toSorted().join() !== other.toSorted().join();
  return {
    ...(agents && differ(agents, saved.agents) && { agents }),
    ...(globs && differ(globs, saved.allow) && { allow: globs }),
    ...(mode && mode !== saved.mode && { mode }),
    ...(type && type !== saved.type && { type }),
  };
}
