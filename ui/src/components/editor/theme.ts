import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

/** Written in the console's tokens, so that one theme serves light and dark. */
const frame = EditorView.theme({
  '&': { position: 'absolute !important', inset: 0, fontSize: '12.5px' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', fontVariantLigatures: 'none', lineHeight: '20px' },
  '.cm-content': { padding: '10px 0' },
  // Typing over a selection, Chromium writes the colour of its first word onto the whole line.
  '.cm-line': { padding: '0 14px 0 8px', color: 'inherit !important' },
  '.cm-cursor': { borderLeft: '2px solid var(--accent)' },
  '.cm-placeholder': { color: 'var(--muted)', fontFamily: 'var(--sans)' },
  '.cm-gutters': { border: 'none', background: 'none', color: 'var(--muted)' },
  '&.cm-focused .cm-gutters': { boxShadow: 'inset 2px 0 var(--accent)' },
  '.cm-lineNumbers .cm-gutterElement': { minWidth: '38px', padding: '0 6px 0 10px', fontSize: '11px' },
  '.cm-selectionBackground, .cm-searchMatch': { background: 'var(--selection) !important' },
  '&.cm-focused .cm-matchingBracket': { background: 'var(--pressed)' },
  '.cm-line:has(.cm-lintRange-error, .cm-lintPoint-error)': {
    background: 'color-mix(in srgb, var(--bad) 12%, transparent)',
  },
  '.cm-tooltip, .cm-panels': {
    border: '1px solid var(--line)',
    background: 'var(--raised)',
    color: 'var(--text)',
  },
  '.cm-diagnostic': { maxWidth: '480px', fontFamily: 'var(--sans)' },
  '.cm-panels': { borderWidth: '1px 0 0' },
  '.cm-textfield, .cm-button': {
    width: 'auto',
    height: '24px',
    border: '1px solid var(--line-strong)',
    borderRadius: 'var(--radius)',
    background: 'var(--raised) !important',
    fontSize: 'var(--small)',
  },
});

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--code-keyword)' },
  { tag: [tags.string, tags.regexp], color: 'var(--code-string)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--code-literal)' },
  { tag: [tags.propertyName, tags.function(tags.variableName), tags.className], color: 'var(--code-name)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);

export const theme = [frame, syntaxHighlighting(colours)];
