// Writes sigil-intl's locales.bin from the ICU data inside the installed workerd, which has been
// trimmed in ways that CLDR's own releases would not show. Run it with `npm run locales`.
//
// The file is a line `name length` for each entry, an empty line, and then the entries: JSON tables,
// each deflated. In a table, `null` stands for a large part that is an entry of its own.

import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { deflateRawSync } from 'node:zlib';

import { Bundle, filesOf, type Resource, type Table } from './icu.ts';

const TARGET = '../../src-tauri/crates/sigil-intl/data/locales.bin';
const LARGE = 1500;

/** What is kept of each locale's bundle, by folder, and of the bundles that belong to none. */
const TREES: Record<string, RegExp> = {
  main: /^(NumberElements|calendar|fields|listPattern)$/,
  coll: /^collations$/,
  curr: /^Currenc/,
  lang: /^((Languages|Scripts)(%short|%stand-alone)?|Types|Variants|localeDisplayPattern)$/,
  region: /^Countries(%short)?$/,
  unit: /./,
  zone: /./,
};
const COMMON: Record<string, RegExp> = {
  'curr/supplementalData': /^CurrencyMeta$/,
  dayPeriods: /^(locales|rules)$/,
  metaZones: /^(mapTimezones|metazoneInfo|primaryZones)$/,
  numberingSystems: /./,
  pluralRanges: /./,
  plurals: /./,
  supplementalData: /^(calendarData|calendarPreferenceData|timeData|weekData)$/,
};
const UNUSED =
  /%(variant|alpha|noCurr|relative|CollationBin)|^(quarters|DateTimeSkeletons|rationalFormats|cyclicNameSets)$/;

const { default: program } = createRequire(import.meta.url)('workerd') as { default: string };
const files = filesOf(readFileSync(program));
const entries = new Map<string, Buffer>();

function read(name: string): Table {
  const [file, pool] = [files.get(`${name}.res`), files.get(name.replace(/[^/]*$/, 'pool.res'))];
  return file ? new Bundle(file, pool && new Bundle(pool)).read() : {};
}

const isTable = (value: Resource): value is Table => typeof value === 'object' && !Array.isArray(value);

function trim(table: Table, wanted = /./): Table {
  const kept = Object.entries(table).filter(
    ([key, value]) =>
      value !== null && (/^%%(Parent|ALIAS)$/.test(key) || wanted.test(key)) && !UNUSED.test(key),
  );
  // A plural rule is followed by samples.
  const trimmed = (value: Resource) =>
    typeof value === 'string' ? value.replace(/ @(integer|decimal).*/, '') : value;
  return Object.fromEntries(kept.map(([key, value]) => [key, isTable(value) ? trim(value) : trimmed(value)]));
}

function store(name: string, table: Table, depth = 2): void {
  for (const [key, value] of Object.entries(table)) {
    if (depth > 0 && isTable(value) && JSON.stringify(value).length > LARGE) {
      store(`${name}/${key}`, value, depth - 1);
      table[key] = null;
    }
  }
  entries.set(name, deflateRawSync(JSON.stringify(table), { level: 9 }));
}

const pathOf = (tree: string, locale: string) => (tree === 'main' ? locale : `${tree}/${locale}`);

function installed(tree: string): string[] {
  const { InstalledLocales, AliasLocales } = read(pathOf(tree, 'res_index'));
  return Object.keys({ ...(InstalledLocales as Table), ...(AliasLocales as Table) });
}

/** The tags that V8 offers for a service: those whose own bundle, or their language's, has `key`. */
function available(tree: string, key?: string): string {
  const has = (id: string): boolean => {
    const bundle = read(pathOf(tree, id));
    const alias = bundle['%%ALIAS'] as string | undefined;
    if (key === undefined || key in (alias ? read(pathOf(tree, alias)) : bundle)) return true;
    return id.includes('_') && has(id.replace(/_[^_]*$/, ''));
  };
  const tags = installed(tree)
    .filter((id) => has(id === 'nb' ? 'no' : id))
    .flatMap((id) => [id, id.replace(/_[A-Z][a-z]{3}/, '')]);
  return [...new Set(tags)].join(' ').replaceAll('_', '-');
}

/** The second at which the zone went into daylight time for the last time, if it has stayed there. */
function daylightForGood(zone: Resource | undefined): number[] {
  const {
    trans = [],
    typeMap = [],
    typeOffsets = [],
    finalRule,
  } = zone as Record<string, number[] | undefined>;
  return !finalRule && typeOffsets[2 * (typeMap.at(-1) ?? 0) + 1] ? trans.slice(-1) : [];
}

/** By lower-case name, each zone's canonical name, its region and what `daylightForGood` gives. */
function zones(): Table {
  const { Names, Regions, Zones } = read('zoneinfo64') as Record<'Names' | 'Regions', string[]> & {
    Zones: Resource[];
  };
  const types = read('timezoneTypes') as Record<
    'typeAlias' | 'typeMap',
    { timezone: Record<string, string> }
  >;
  const canonical = (name: string): string => {
    const [key, link] = [name.replaceAll('/', ':'), Zones[Names.indexOf(name)]];
    if (key in types.typeMap.timezone) return name;
    return types.typeAlias.timezone[key] ?? (typeof link === 'number' ? canonical(Names[link] ?? '') : name);
  };
  return Object.fromEntries(
    Names.map((name, index) => [
      name.toLowerCase(),
      [canonical(name), Regions[index] ?? '', ...daylightForGood(Zones[index])].join(' '),
    ]),
  );
}

for (const [tree, wanted] of Object.entries(TREES)) {
  const ids = ['root', ...installed(tree)].filter((id) => files.has(`${pathOf(tree, id)}.res`));
  for (const id of ids) store(`${tree}/${id}`, trim(read(pathOf(tree, id)), wanted));
}
for (const [name, wanted] of Object.entries(COMMON)) store(name, trim(read(name), wanted));
store('zones', zones());
const money = Object.entries(read('curr/supplementalData').CurrencyMap as Record<string, { id: string }[]>);
store('currencies', Object.fromEntries(money.map(([region, [latest]]) => [region, latest?.id ?? ''])));
store('available', {
  numbers: available('main', 'NumberElements'),
  dates: available('main', 'calendar'),
  lists: available('main', 'listPattern'),
  collation: available('coll'),
  any: available('main'),
});

const index = [...entries].map(([name, bytes]) => `${name} ${bytes.length}\n`).join('');
writeFileSync(TARGET, Buffer.concat([Buffer.from(`${index}\n`), ...entries.values()]));
