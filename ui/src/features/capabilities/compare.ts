/** What differs between two versions of a capability, part by part, as texts to compare. */

import type { CapabilityDetail } from '#api';
import { fromDetail } from './draft';

export interface Comparison {
  changes: { part: string; before: string; after: string }[];
  /** What the changes alone would leave the owner wondering about. */
  remark?: string;
}

/** With no `before`, all of it is new. */
export function compare(before: CapabilityDetail | undefined, after: CapabilityDetail): Comparison {
  const old = before && texts(before);
  const changes = Object.entries(texts(after))
    .map(([part, text]) => ({ part, before: old?.[part] ?? '', after: text }))
    .filter(({ before, after }) => before !== after);

  const has = (wanted: string) => changes.some(({ part }) => part === wanted);
  if (has('Source')) return { changes };
  if (has('Packages'))
    return {
      changes,
      remark: 'The source is the same, but its packages have changed, and so has the code that runs.',
    };
  if (changes.length === 0 && after.packages.length > 0)
    return { changes, remark: 'The packages that its own packages need are not compared, and may differ.' };
  return { changes };
}

/** Packages, folders and the schedule come first, where a long source cannot push them out of sight. */
function texts(detail: CapabilityDetail): Record<string, string> {
  const { code, execute, schema, folders, schedule, ...rest } = fromDetail(detail);
  return {
    Packages: detail.packages.join('\n'),
    Folders: folders.map(({ path, write }) => `${write ? 'may write' : 'read only'}: ${path}`).join('\n'),
    Schedule: lines(schedule),
    Source: rest.form === 'code' ? code : execute,
    Schema: schema,
    Details: lines({ ...rest, name: '', agent: '' }),
  };
}

/** One for each field that is set. */
function lines(fields: object): string {
  const set = Object.entries(fields).filter(([, value]) => value);
  return set.map(([key, value]) => `${key}: ${String(value)}`).join('\n');
}
