// With the flag `v`, the engine applies the rules for punctuation within a class to the rest of the
// pattern too, and so refuses `/-?\d/v`. A bundle makes such patterns with `new RegExp`, where that
// punctuation can be escaped.

/** An escape, the head of a group, a count, a bracket, or else a mark that the engine may refuse. */
const TOKEN =
  /\\(?:[pPqu]\{[^}]*\}|k<[^>]*>|[^])|\(\?(?:<?[=!]|<[^>]*>|[a-z-]*:)|\{[\d,]+\}|[[\]]|([-/&!#%,:;<=>@`~])/g;

function escapeMarks(pattern: string): string {
  let depth = 0;
  return pattern.replace(TOKEN, (token, mark: string | undefined) => {
    if (token === '[' || token === ']') depth += token === '[' ? 1 : -1;
    return mark === undefined || depth > 0 ? token : `\\x${mark.charCodeAt(0).toString(16)}`;
  });
}

export function mendSetNotation(): void {
  const { RegExp } = load('regexp');
  const mended: RegExpConstructor = new Proxy(RegExp, {
    construct(_, [pattern, flags]: unknown[], target) {
      const isAffected = typeof pattern === 'string' && typeof flags === 'string' && flags.includes('v');
      const args = [isAffected ? escapeMarks(pattern) : pattern, flags];
      return Reflect.construct(RegExp, args, target === mended ? RegExp : target) as object;
    },
  });
  Object.defineProperty(RegExp.prototype, 'constructor', { value: mended });
  Reflect.set(globalThis, 'RegExp', mended);
}
