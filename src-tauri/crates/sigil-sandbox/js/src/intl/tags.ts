// Language tags, taken apart and put together.

import { cache } from './data.ts';

declare const native: Record<'canonicalize' | 'maximize', (tag: string) => string | undefined>;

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

const canonical = cache<string | undefined>();

export function tryCanonicalize(text: string): string | undefined {
  return canonical(text, () => {
    const tag = text.includes('_') ? undefined : native.canonicalize(text);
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
  return parseTag(native.maximize(tag) ?? tag).region ?? '001';
}
