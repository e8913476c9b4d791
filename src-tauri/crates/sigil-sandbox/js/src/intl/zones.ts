// Time zones: which there are, and their offsets.

import { cache, common } from './data.ts';
import { unsupported } from './options.ts';

declare const native: {
  /** Its function gives twice the seconds ahead of UTC, plus one in daylight time. */
  zone(name: string): ((second: number) => number) | undefined;
};

export interface Zone {
  /** As `resolvedOptions` gives it. */
  name: string;
  /** CLDR's name for it. */
  id: string;
  /** `001` if it lies in no country. */
  region: string;
  stateAt(second: number): number;
}

const known = cache<Zone>();

/** For each name in lower case, CLDR's name, the region, and any second at which daylight time came to stay. */
const lookUp = (name: string) => (common('zones', name.toLowerCase()) as string | undefined)?.split(' ');

export function zoneNamed(given: string): Zone {
  return known(given, () => {
    if (given === 'UTC') return { name: given, id: 'Etc/UTC', region: '001', stateAt: () => 0 };
    const [, sign, hours = '', minutes = '00'] = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(given) ?? [];
    if (sign) {
      const offset = Number(`${sign}1`) * (Number(hours) * 3600 + Number(minutes) * 60);
      const name = `${offset < 0 ? '-' : '+'}${hours}:${minutes}`;
      return { name, id: offset === 0 ? 'Etc/GMT' : name, region: '001', stateAt: () => offset << 1 };
    }
    const [id = 'Etc/Unknown'] = lookUp(given) ?? [];
    if (id === 'Etc/Unknown') throw new RangeError(`Invalid time zone specified: ${given}`);
    if (id === 'Etc/UTC' || id === 'Etc/GMT') return zoneNamed('UTC');
    const rules = native.zone(id) ?? unsupported(`The time zone "${given}"`);
    // Where clocks have stopped going back, ICU keeps the name of daylight time, and IANA does not.
    const [, region = '001', since = Infinity] = lookUp(id) ?? [];
    return { name: id, id, region, stateAt: (second) => rules(second) | Number(second >= Number(since)) };
  });
}

const byRegion = cache<string[]>();

/** Without a region, those of every country. */
export function zonesOf(region = ''): string[] {
  const find = () => {
    const zones = Object.entries(common('zones') as Record<string, string>);
    return zones.flatMap(([key, value]) => {
      const [id = '', own] = value.split(' ');
      return id.toLowerCase() === key && (region ? own === region : own !== '001') ? [id] : [];
    });
  };
  return byRegion(region, find).toSorted();
}
