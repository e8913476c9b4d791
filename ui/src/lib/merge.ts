/** Puts two edits of one indented text, such as YAML, together. */

import { diffArrays } from 'diff';

/** `lines` take the place of the original's lines from `from` up to `to`. */
interface Change {
  from: number;
  to: number;
  lines: string[];
}

/** Comparing costs the square of this, and runs where the page is drawn. */
const MAX_EDITS = 2000;

const linesOf = (text: string) => (text === '' ? [] : text.replace(/\n$/, '').split('\n'));

function changes(original: string[], edited: string[]): Change[] | undefined {
  const parts = diffArrays(original, edited, { maxEditLength: MAX_EDITS });
  if (!parts) return undefined;
  const found: Change[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    if (!added && !removed) {
      at += value.length;
      continue;
    }
    let change = found.at(-1);
    if (change?.to !== at) found.push((change = { from: at, to: at, lines: [] }));
    if (added) change.lines.push(...value);
    else change.to = at += value.length;
  }
  return found;
}

/** The indentation of each line that is neither blank nor a comment. */
const depths = ({ lines }: Change) =>
  lines.filter((line) => /^\s*[^\s#]/.test(line)).map((line) => line.search(/\S/));

/** Whether both can be made in this order, with the lines of `next` still under the heading that they had. */
function canPrecede(first: Change, next: Change): boolean {
  if (first.to !== next.from) return first.to < next.from;
  if (first.lines.length < first.to - first.from) return false;
  return first.from < first.to || depths(first).every((depth) => depth >= (depths(next)[0] ?? 0));
}

/** `original` with the changes of both. Undefined if they changed the same lines, each in its own way. */
export function merge(original: string, mine: string, theirs: string): string | undefined {
  const lines = linesOf(original);
  const [left, right] = [changes(lines, linesOf(theirs)), changes(lines, linesOf(mine))];
  if (!left || !right) return undefined;

  const ordered: Change[] = [];
  while (left[0] && right[0]) {
    if (JSON.stringify(left[0]) === JSON.stringify(right[0])) right.shift();
    else if (canPrecede(left[0], right[0])) ordered.push(...left.splice(0, 1));
    else if (canPrecede(right[0], left[0])) ordered.push(...right.splice(0, 1));
    else return undefined;
  }
  for (const change of [...ordered, ...left, ...right].reverse())
    lines.splice(change.from, change.to - change.from, ...change.lines);
  return lines.map((line) => `${line}\n`).join('');
}
