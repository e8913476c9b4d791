import { closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { javascript } from '@codemirror/lang-javascript';
import { json } from '@codemirror/lang-json';
import { sql, SQLite } from '@codemirror/lang-sql';
import { yaml } from '@codemirror/lang-yaml';
import { bracketMatching, indentOnInput } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { EditorState, Transaction } from '@codemirror/state';
import {
  drawSelection,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from '@codemirror/view';
import { withEndingsOf } from '#lib/lines';
import { theme } from './theme';

const languages = {
  // A capability may be written in either, and TypeScript's grammar takes both.
  javascript: () => javascript({ typescript: true }),
  json,
  sql: () => sql({ dialect: SQLite }),
  yaml,
};
export type Language = keyof typeof languages;

/** Lines and columns count from 1. */
export interface Problem {
  message: string;
  line: number;
  column?: number;
}

type Place = Omit<Problem, 'message'>;

interface Options {
  label: string;
  language: Language;
  readonly: boolean;
  placeholder: string;
  text: string;
  /** Called for the owner's edits only. */
  onchange: (text: string) => void;
}

/** Tab is left alone, so that the keyboard can always leave the editor. */
export class Editor {
  readonly #view: EditorView;
  #text: string;

  constructor(parent: HTMLElement, options: Options) {
    this.#text = options.text;
    const extensions = [
      languages[options.language](),
      theme,
      lineNumbers(),
      // Shows the characters that would make an agent's code read differently from how it runs.
      highlightSpecialChars(),
      drawSelection(),
      history(),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      placeholder(options.placeholder),
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...searchKeymap, ...historyKeymap]),
      EditorState.readOnly.of(options.readonly),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': options.label, tabindex: '0' }),
      EditorView.cspNonce.of(document.getElementById('nonce-holder')?.nonce ?? ''),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (!docChanged || transactions.some((change) => change.annotation(Transaction.remote))) return;
        this.#text = withEndingsOf(this.#text, state.doc.toString());
        options.onchange(this.#text);
      }),
    ];
    this.#view = new EditorView({ parent, doc: options.text, extensions });
  }

  show(text: string): void {
    if (text === this.#text) return;
    this.#text = text;
    // Only what differs is replaced, so that the scroll position and the cursor stay.
    const old = this.#view.state.doc.toString();
    const shorter = Math.min(old.length, text.length);
    let from = 0;
    let tail = 0;
    while (from < shorter && old[from] === text[from]) from++;
    while (tail < shorter - from && old.at(-1 - tail) === text.at(-1 - tail) && text.at(-2 - tail) !== '\r')
      tail++;
    const changes = { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
    this.#view.dispatch({ changes, annotations: Transaction.remote.of(true) });
  }

  mark(problem: Problem | undefined): void {
    const marks = problem
      ? [{ ...this.#range(problem), severity: 'error' as const, message: problem.message }]
      : [];
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
  }

  scrollTo(line: number): void {
    this.#view.dispatch({ effects: EditorView.scrollIntoView(this.#range({ line }).from, { y: 'center' }) });
  }

  goTo(place: Place): void {
    this.#view.dispatch({ selection: { anchor: this.#range(place).from }, scrollIntoView: true });
    this.#view.focus();
  }

  destroy(): void {
    this.#view.destroy();
  }

  /** From the problem to the end of its line. A parser may point just past the end of the text. */
  #range({ line, column }: Place): { from: number; to: number } {
    const { doc } = this.#view.state;
    const { from, to, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    const indent = text.length - text.trimStart().length;
    return { from: from + (column && column <= text.length ? column - 1 : indent), to };
  }
}
