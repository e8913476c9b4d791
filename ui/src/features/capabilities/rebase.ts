import type { Draft } from './draft';

type Part = keyof Draft;

/** The agent is left out, since it is filled in unasked. */
export function changedParts(from: Draft, to: Draft): Part[] {
  const parts = Object.keys(to) as Part[];
  return parts.filter((part) => part !== 'agent' && JSON.stringify(from[part]) !== JSON.stringify(to[part]));
}

/** Both were made from `original`. `draft` is `theirs` with each part that `mine` changed; `contested` are the parts that lose by it. */
export function rebase(original: Draft, mine: Draft, theirs: Draft): { draft: Draft; contested: Part[] } {
  const changed = changedParts(original, mine);
  // Changed code counts only in the form that it was written in.
  if (changed.includes(mine.form) && !changed.includes('form')) changed.push('form');
  const [theyChanged, unlike] = [changedParts(original, theirs), changedParts(mine, theirs)];
  return {
    draft: { ...theirs, ...Object.fromEntries(changed.map((part) => [part, mine[part]])) },
    contested: changed.filter((part) => theyChanged.includes(part) && unlike.includes(part)),
  };
}
