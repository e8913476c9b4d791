// Intl.supportedValuesOf.

import { toText } from '../shared/webidl.ts';
import { CALENDARS } from './calendars.ts';
import { bundle, common } from './data.ts';
import { UNITS } from './units.ts';
import { zonesOf } from './zones.ts';

const COLLATIONS = 'compat emoji eor phonebk pinyin searchjl stroke trad unihan zhuyin'.split(' ');
const LONG_NAMES: Record<string, string | undefined> = { phonebk: 'phonebook', trad: 'traditional' };

export function collationsOf(tag: string): string[] {
  const own = bundle('coll', tag).table('collations');
  return COLLATIONS.filter((name) => (LONG_NAMES[name] ?? name) in own);
}

export function supportedValuesOf(key: unknown): string[] {
  const name = toText(key);
  switch (name) {
    case 'calendar':
      return [...CALENDARS];
    case 'collation':
      return [...COLLATIONS];
    case 'currency':
      return Object.keys(bundle('curr', 'en').table('Currencies')).sort();
    case 'numberingSystem': {
      const systems = common('numberingSystems', 'numberingSystems') as Record<
        string,
        { algorithmic: number }
      >;
      return Object.keys(systems).filter((system) => systems[system]?.algorithmic === 0);
    }
    case 'timeZone':
      return zonesOf();
    case 'unit':
      return [...UNITS.keys()].sort();
    default:
      throw new RangeError(`Invalid key : ${name}`);
  }
}
