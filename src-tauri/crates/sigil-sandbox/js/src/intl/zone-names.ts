// What a locale calls a time zone. Most names belong to a metazone, such as Central European Time,
// which a zone is part of for a span of years.

import { bundle, type Bundle, common } from './data.ts';
import type { Numerals } from './numerals.ts';
import { fillText } from './parts.ts';
import { likelyRegion } from './tags.ts';
import { type Zone, zoneNamed, zonesOf } from './zones.ts';

const HALF_YEAR = 184 * 86_400;

const keyOf = (zone: Zone) => zone.id.replaceAll('/', ':');

function metazoneAt(zone: Zone, second: number): string | undefined {
  const spans = (common('metaZones', 'metazoneInfo', keyOf(zone)) ?? []) as string[][];
  const secondOf = (time: string) => Date.parse(`${time.replace(' ', 'T')}Z`) / 1000;
  const holds = ([, start = '1970-01-01 00:00', end = '9999-12-31 23:59']: string[]) =>
    second >= secondOf(start) && second < secondOf(end);
  return spans.find(holds)?.[0];
}

export class ZoneNames {
  readonly #data: Bundle;

  constructor(
    readonly tag: string,
    readonly numerals: Numerals,
  ) {
    this.#data = bundle('zone', tag);
  }

  /** For the pattern letters `z`, `v` and `O`. */
  name(zone: Zone, second: number, letter: string, isLong: boolean): string {
    const state = zone.stateAt(second);
    const length = isLong ? 'l' : 's';
    let name;
    if (letter === 'z') name = this.#specific(zone, second, length + (state & 1 ? 'd' : 's'));
    if (letter === 'v') name = this.#generic(zone, second, length) ?? this.#location(zone);
    return name ?? this.#offset(state >> 1, isLong);
  }

  #text(path: string): string | undefined {
    return this.#data.text(`zoneStrings/${path}`);
  }

  #specific(zone: Zone, second: number, kind: string): string | undefined {
    return (
      this.#text(`${keyOf(zone)}/${kind}`) ?? this.#text(`meta:${metazoneAt(zone, second) ?? ''}/${kind}`)
    );
  }

  #generic(zone: Zone, second: number, length: string): string | undefined {
    const [own, metazone] = [this.#text(`${keyOf(zone)}/${length}g`), metazoneAt(zone, second)];
    if (own !== undefined || metazone === undefined) return own;
    const generic = this.#text(`meta:${metazone}/${length}g`);
    const nearby = Array.from(
      { length: 61 },
      (_, step) => second + Math.round(((step - 30) * HALF_YEAR) / 30),
    );
    if (nearby.every((time) => (zone.stateAt(time) & 1) === 0)) {
      const standard = this.#specific(zone, second, `${length}s`);
      if (standard !== undefined && standard.toLowerCase() !== generic?.toLowerCase()) return standard;
    }
    if (generic === undefined) return undefined;

    // A zone that is out of step with the metazone's typical one is told apart by its place.
    const typical = common('metaZones', 'mapTimezones', metazone) as Record<string, string | undefined>;
    const typicalIn = (region: string) => typical[region] ?? typical['001'] ?? zone.id;
    if (zoneNamed(typicalIn(likelyRegion(this.tag))).stateAt(second) === zone.stateAt(second)) return generic;
    const isCountry = zone.region !== '001' && typicalIn(zone.region) === zone.id;
    return fillText(this.#text('fallbackFormat') ?? '', this.#place(zone, isCountry), generic);
  }

  #location(zone: Zone): string | undefined {
    if (zone.region === '001') return undefined;
    const isCountry =
      common('metaZones', 'primaryZones', zone.region) === zone.id || zonesOf(zone.region).length === 1;
    return fillText(this.#text('regionFormat') ?? '', this.#place(zone, isCountry));
  }

  #place(zone: Zone, isCountry: boolean): string {
    if (isCountry) return bundle('region', this.tag).text(`Countries/${zone.region}`) ?? zone.region;
    return (
      this.#text(`${keyOf(zone)}/ec`) ?? zone.id.slice(zone.id.lastIndexOf('/') + 1).replaceAll('_', ' ')
    );
  }

  #offset(offset: number, isLong: boolean): string {
    const pattern = (this.#text('hourFormat') ?? '').split(';')[offset < 0 ? 1 : 0] ?? '';
    const [, before = '', separator = '', after = ''] = /^(.*?)H+(.*)mm(.*)$/.exec(pattern) ?? [];
    const size = Math.abs(offset);
    const fields = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
    while (fields.length > (isLong ? 2 : 1) && fields.at(-1) === 0) fields.pop();
    const digits = fields.map((field, index) => String(field).padStart(index || isLong ? 2 : 1, '0'));
    const text = before + this.numerals.write(digits.join(separator)) + (fields.length > 1 ? after : '');
    return fillText(this.#text('gmtFormat') ?? '', text);
  }
}
