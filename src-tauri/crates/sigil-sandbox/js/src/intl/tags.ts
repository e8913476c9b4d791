// Language tags, taken apart and put together.

import { cache } from './data.ts';

type Change = 'canonicalize' | 'maximize' | 'minimize';

declare const native: Record<Change, (tag: string) => string | undefined>;

export interface Tag {
  language: string;
  script?: string;
  region?: string;
  variants?: string;
  /** Those of the `-u-` extension. One without a value has the empty string. */
  keywords: Map<string, string>;
  /** The other extensions and any attributes, before and after the keywords. */
  around: [string, string, string];
}

const SHAPE =
  /^([a-z]+)(?:-([A-Z][a-z]{3}))?(?:-([A-Z]{2}|\d{3})\b)?((?:-\w{4,})*)((?:-[0-9a-t](?:-\w{2,})+)*)(?:-u((?:-\w{3,})*)((?:-\w{2,})*))?(.*)$/;

const ALIASES: Record<string, string | undefined> = {
  'ca-ethiopic-amete-alem': 'ca-ethioaa',
  'ca-islamicc': 'ca-islamic-civil',
  'kn-yes': 'kn',
};

/**
 * ICU4X refuses a language of five to eight letters, and the standard does not. Scripts rely on that
 * when they ask for the locale `default`. A code for private use stands in for it.
 */
export function changed(change: Change, text: string): string | undefined {
  const [language] = /^[a-z]{5,8}(?=-|$)/i.exec(text) ?? [];
  if (language === undefined) return native[change](text);
  return native[change](text.replace(language, 'qaa'))?.replace('qaa', language.toLowerCase());
}

const canonical = cache<string | undefined>();

export function tryCanonicalize(text: string): string | undefined {
  return canonical(text, () => {
    const tag = text.includes('_') ? undefined : changed('canonicalize', text);
    return tag?.replace(/\b(ca-ethiopic-amete-alem|ca-islamicc|kn-yes)\b/, (old) => ALIASES[old] ?? old);
  });
}

export function canonicalize(text: string): string {
  const tag = tryCanonicalize(text);
  if (tag === undefined) throw new RangeError(`Invalid language tag: ${text}`);
  return tag;
}

/** `text` must be canonical. */
export function parseTag(text: string): Tag {
  const [, language = '', script, region, variants, before = '', attributes = '', pairs = '', after = ''] =
    SHAPE.exec(text) ?? [];
  const keywords = new Map<string, string>();
  for (const [, key = '', value = ''] of pairs.matchAll(/-(\w\w)((?:-\w{3,})*)/g))
    keywords.set(key, value.slice(1));
  return {
    language,
    script,
    region,
    variants: variants ? variants.slice(1) : undefined,
    keywords,
    around: [before, attributes, after],
  };
}

export function baseName({ language, script, region, variants }: Tag): string {
  return [language, script, region, variants].filter(Boolean).join('-');
}

export function writeTag(tag: Tag): string {
  const [before, attributes, after] = tag.around;
  const pairs = [...tag.keywords].map(([key, value]) =>
    value && value !== 'true' ? `-${key}-${value}` : `-${key}`,
  );
  const extension = attributes + pairs.sort().join('');
  return baseName(tag) + before + (extension && `-u${extension}`) + after;
}

export function likelyRegion(tag: string): string {
  return parseTag(changed('maximize', tag) ?? tag).region ?? '001';
}
