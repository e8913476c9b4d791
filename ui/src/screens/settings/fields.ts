/** From the runtime's keys and values to a form's words, and back. */

import type { Setting, SettingsSchema } from '#api';

export interface Group {
  key: string;
  title: string;
  help: string;
  settings: Setting[];
}

const UNITS: Partial<Record<string, string>> = { mb: 'MB', kb: 'KB', percent: '%', days: 'days' };
const SPELLINGS = new Map(
  ['API', 'CPU', 'D1', 'GPU', 'HTTP', 'JSON', 'KV', 'MCP', 'R2', 'TTL', 'URL', 'USD', 'ID'].map((it) => [
    it.toLowerCase(),
    it,
  ]),
);

const wordsOf = (key: string) => key.slice(key.lastIndexOf('.') + 1).split('_');

function titled(words: string[]): string {
  const text = words.map((word) => SPELLINGS.get(word) ?? word).join(' ');
  return /^p\d/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
}

export const unitOf = ({ key }: Setting) => UNITS[wordsOf(key).at(-1) ?? ''];

/** As in "Total memory" for `local.total_memory_mb`. */
export function labelOf(setting: Setting): string {
  const words = wordsOf(setting.key);
  const unit = unitOf(setting);
  return titled(unit?.endsWith('B') && words.length > 1 ? words.slice(0, -1) : words);
}

/** A comment of the template, or a problem, as a sentence. One that begins with a value keeps its case. */
export function sentence(text: string, choices: string[] = []): string {
  if (!text) return '';
  const isValue = choices.includes(text.split(' ', 1)[0] ?? '');
  return (isValue ? text : text.charAt(0).toUpperCase() + text.slice(1)) + (/[.?]$/.test(text) ? '' : '.');
}

export function displayValue(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (Array.isArray(value)) return value.map(displayValue).join(', ');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** What was typed, as the file should have it. The runtime judges it. Null is the default. */
export function parseTyped({ kind }: Setting, typed: string): unknown {
  const text = typed.trim();
  if (kind === 'list') return text.split(/[\s,]+/).filter(Boolean);
  if (!text) return null;
  const isNumber = ['integer', 'dollars', 'duration'].includes(kind) && /^\d{1,15}(\.\d+)?$/.test(text);
  return isNumber ? Number(text) : text;
}

/** In the template's order. Of the keys at the top, the plain ones come first, and the models' stay in their place. */
export function grouped({ sections, settings }: SettingsSchema): Group[] {
  const groups = new Map<string, Group>();
  for (const setting of settings) {
    const key = setting.section || (setting.kind === 'nested' ? 'models' : 'basics');
    const help = sections.find((section) => section.key === key)?.help ?? '';
    const title = key.split('.').map((part, index) => (index ? part : titled(part.split('_'))));
    const group = groups.get(key) ?? { key, title: title.join(': '), help, settings: [] };
    group.settings.push(setting);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** Every word has to be somewhere in the setting's key, name or help, or in its group's. A dotted key is taken as one. */
export function matchesSearch(setting: Setting, group: Group, search: string): boolean {
  const text = [setting.key, labelOf(setting), setting.help, group.title, group.help].join(' ').toLowerCase();
  const has = (word: string) => (/^\w+\./.test(word) ? setting.key.startsWith(word) : text.includes(word));
  return search.toLowerCase().split(/\s+/).every(has);
}
