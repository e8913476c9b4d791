// Draws locales, options and values from a seeded generator, so that both runtimes get the same.

import { complaint, differs } from './index.js';

const words = (text) => text.trim().split(/\s+/);

export const MAJOR =
  words(`en-US en-GB en-AU en-CA en-IN de-DE de-CH fr-FR fr-CA es-ES es-MX it-IT pt-BR pt-PT
  nl-NL sv-SE da-DK nb-NO fi-FI pl-PL cs-CZ ru-RU uk-UA tr-TR ar-EG ar-SA he-IL hi-IN th-TH vi-VN id-ID ja-JP ko-KR
  zh-CN zh-TW zh-HK`);

export const OTHERS =
  words(`en de fr es pt ar zh ja af am bg bn ca el et fa fa-AF fil gu hr hu kn lt lv ml mr ms no ro
  sk sl sr sr-Latn sr-ME sw ta te ur hi-Latn en-ZA en-NZ en-SG en-IE en-150 en-DE en-NL en-SE en-CH en-AT de-AT fr-CH
  fr-BE fr-MA es-419 es-US es-AR es-CL es-CO it-CH nl-BE pt-CV ar-AE ar-MA zh-SG zh-Hant sv-FI az kk bs uz is cy xx`);

export const ZONES =
  words(`UTC America/New_York America/Los_Angeles America/Phoenix America/Sao_Paulo America/St_Johns
  America/Mexico_City Europe/London Europe/Dublin Europe/Berlin Europe/Lisbon Europe/Kyiv Europe/Moscow Africa/Lagos
  Africa/Casablanca Asia/Kolkata Asia/Kathmandu Asia/Tokyo Asia/Shanghai Asia/Dubai Asia/Singapore Australia/Sydney
  Australia/Lord_Howe Pacific/Auckland Pacific/Honolulu Etc/GMT+5 +05:30 -0800 us/central`);

export const WIDTHS = ['long', 'short', 'narrow'];

class Dice {
  #state;

  constructor(seed) {
    this.#state = seed;
  }

  /** From 0 to just under `limit`. */
  below(limit) {
    this.#state = (this.#state * 48271) % 2147483647;
    return Math.floor((this.#state / 2147483647) * limit);
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  locale() {
    return this.pick(this.below(3) ? MAJOR : OTHERS);
  }

  /** Each option is there one time in `rarity`. */
  options(choices, rarity = 2) {
    const chosen = Object.entries(choices).filter(() => this.below(rarity) === 0);
    return Object.fromEntries(chosen.map(([name, values]) => [name, this.pick(values)]));
  }

  /** From 1970 to 2040. */
  time() {
    return (
      this.below(25567) * 86_400_000 +
      this.pick([0, 43_200_000, this.below(86_400_000), this.below(86_400_000)])
    );
  }
}

/** The arguments with their result, as one line. */
export function line(step, ...args) {
  let result;
  try {
    result = step(...args);
  } catch (error) {
    result = `threw ${error.name}`;
  }
  return JSON.stringify([args, result], (_, it) =>
    typeof it === 'bigint' || Object.is(it, -0) ? `(${it})` : it,
  );
}

/** A case of `count` lines, times `SCALE`. `draw` gives the arguments for `step`. The bundler defines both names. */
export const sample = (count, draw, step) => () => {
  const dice = new Dice(SEED);
  return Array.from({ length: count * SCALE }, () => line(step, ...draw(dice)));
};

/** A case with a line for each item. */
export const all = (items, step) => () => items.map((item) => line(step, item));

/** A case that workerd answers, and that the sandbox refuses with a message that has `ours`. */
export const refused = (ours, step) =>
  differs('The sandbox refuses it by name.', ours, () => complaint(step));

export const brief = (parts) => parts.map((part) => Object.values(part).join(':')).join('|');
