// A skeleton says which fields of a date are wanted and how wide, as in `yMMMd`. A pattern also
// gives their order and the text between, as in `MMM d, y`.

/** Quoted text, a run of one letter, or other text. */
export const TOKEN = /'[^']*'|([a-zA-Z])\1*|[^a-zA-Z']+/g;

/** The letters of each field, from the largest. */
const LETTERS = [
  'G',
  'yYurU',
  'Qq',
  'ML',
  'w',
  'W',
  'Eec',
  'D',
  'F',
  'dg',
  'abB',
  'hKHk',
  'm',
  'sA',
  'S',
  'zZvOVXx',
];

export const [YEAR, MONTH, WEEKDAY, PERIOD, HOUR, MINUTE, SECOND, FRACTION] = [1, 3, 6, 10, 11, 12, 13, 14];

const FIELDS = new Map(
  LETTERS.flatMap((letters, field) => Array.from(letters, (letter) => [letter, field] as const)),
);

/** How far each letter is from the usual one for its field. */
const STEPS: Record<string, number | undefined> = {
  Y: 1,
  u: 2,
  r: 3,
  q: 1,
  L: 1,
  e: 1,
  c: 2,
  g: 1,
  b: 1,
  B: 3,
  K: 1,
  H: 10,
  k: 11,
  A: 1,
  v: 2,
  O: 1,
  Z: 1,
};

export const fieldOf = (token: string): number | undefined => FIELDS.get(token.charAt(0));

/** ICU's measure of a field's form: positive for digits, and negative for a name. */
export function formOf(run: string): number {
  const [letter, length] = [run.charAt(0), run.length];
  const step = 16 * (STEPS[letter] ?? 0);
  const isName = 'GUEabBzvOZ'.includes(letter) || ('QqMLec'.includes(letter) && length > 2);
  if (!isName) return 256 + step + length;
  return -(length === 4 ? 260 : length === 5 ? 257 : length === 6 ? 258 : 259) - step;
}

export class Skeleton {
  /** By field. */
  readonly runs: (string | undefined)[] = [];
  readonly forms: number[] = [];
  /** A bit for each field. */
  readonly mask: number = 0;
  /** Without the day period, where only a 12-hour clock implies it. */
  readonly text: string;

  /** From a skeleton or a pattern. */
  constructor(source: string) {
    const { runs } = this;
    for (const token of source.match(TOKEN) ?? []) {
      const field = fieldOf(token);
      if (field !== undefined) runs[field] = token;
    }
    if (runs[MINUTE] && runs[FRACTION]) runs[SECOND] ??= 's';
    if (/[Hk]/.test(runs[HOUR] ?? '')) runs[PERIOD] = undefined;
    this.text = runs.join('');
    if (/[hK]/.test(runs[HOUR] ?? '')) runs[PERIOD] ??= 'a';
    for (let field = 0; field < LETTERS.length; field++) {
      const run = runs[field];
      this.forms.push(run ? formOf(run) : 0);
      if (run) this.mask |= 1 << field;
    }
  }

  /** Alike for skeletons that differ only in how many digits they have. */
  get base(): string {
    return this.runs
      .map((run = '', field) =>
        (this.forms[field] ?? 0) > 0 || (run.length < 4 && !/[ML]/.test(run)) ? run.charAt(0) : run,
      )
      .join('');
  }
}
