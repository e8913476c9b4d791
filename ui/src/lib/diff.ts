import { structuredPatch } from 'diff';

/** Lines count from 1. A line that was added has no `before`, and one that was removed has no `after`. */
export interface Line {
  before?: number;
  after?: number;
  text: string;
}

/** Comparing costs the square of this, and runs where the page is drawn. */
const MOST_EDITS = 2000;

/** Each run of changed lines, with three lines around it. Undefined if the two have too little in common. */
export function hunks(before: string, after: string): Line[][] | undefined {
  const patch = structuredPatch('', '', ended(before), ended(after), '', '', {
    context: 3,
    maxEditLength: MOST_EDITS,
  });
  return patch?.hunks.map(({ oldStart, newStart, lines }) =>
    lines.map((line) => ({
      before: line.startsWith('+') ? undefined : oldStart++,
      after: line.startsWith('-') ? undefined : newStart++,
      text: line.slice(1),
    })),
  );
}

/** So that adding a line at the end does not also change the one before it. */
function ended(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}\n`;
}
