// Formatted text, as the pieces that `formatToParts` gives.

export interface Part {
  type: string;
  value: string;
  source?: string;
  unit?: string;
}

export const literal = (value: string): Part => ({ type: 'literal', value });

export function joined(parts: Part[]): string {
  let text = '';
  for (const part of parts) text += part.value;
  return text;
}

export const from = (source: string, parts: Part[]): Part[] => parts.map((part) => ({ ...part, source }));

/** Drops empty parts, and makes one of literals that touch. */
export function tidy(parts: Part[]): Part[] {
  const result: Part[] = [];
  for (const part of parts) {
    const last = result.at(-1);
    const continues = part.type === 'literal' && last?.type === 'literal';
    if (continues && last.source === part.source && last.unit === part.unit) last.value += part.value;
    else if (part.value) result.push({ ...part });
  }
  return result;
}

/** Text of one type, less the white space and direction marks at its ends, which are literals. */
export function trimmed(type: string, text: string): Part[] {
  const [, before = '', value = '', after = ''] =
    /^([\s\u200e\u200f\u061c]*)(.*?)([\s\u200e\u200f\u061c]*)$/s.exec(text) ?? [];
  return [literal(before), { type, value }, literal(after)].filter((part) => part.value);
}

/** Puts each value where the template has `{0}`, `{1}` and so on. */
export function fill(template: string, values: Part[][], text = (value: string) => [literal(value)]): Part[] {
  return template.split(/\{(\d)\}/).flatMap((piece, index) => {
    if (index % 2) return values[Number(piece)] ?? [];
    return piece ? text(piece) : [];
  });
}

export function fillText(template: string, ...values: string[]): string {
  return template.replace(/\{(\d)\}/g, (_, index: string) => values[Number(index)] ?? '');
}

/** Takes a pattern's quotes off a piece of it. */
export const unquote = (text: string): string => text.replace(/'('?)/g, '$1');
