// Reads a date as V8 does. The standard fixes only ISO 8601, and leaves the rest to each engine, yet
// scripts meet every kind: the dates of mail and feeds, of SQL, and those that people type.

import { Fields, inRange } from './fields.ts';
import { type Token, Tokens } from './tokens.ts';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const ZONES = new Map(
  Object.entries({
    ut: 0,
    utc: 0,
    z: 0,
    gmt: 0,
    cdt: -5,
    cst: -6,
    edt: -4,
    est: -5,
    mdt: -6,
    mst: -7,
    pdt: -7,
    pst: -8,
  }),
);

/** As much of the text's start as is an ISO date, with any hyphen that follows. */
const ISO_DAY =
  /^(\d{4}|[+-]\d{6})(?!\d)(?:-(?:(0[1-9]|1[0-2])(?!\d)(?:-(?:(0[1-9]|[12]\d|3[01])(?!\d))?)?)?)?/;
const ISO_TIME =
  /^t([01]\d|2[0-4]):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?(?:z|([+-])([01]\d|2[0-3]):?([0-5]\d))?$/i;

function parse(text: string): number {
  const fields = new Fields();
  const [opening = '', ...day] = (text.startsWith('-000000') ? null : ISO_DAY.exec(text)) ?? [];
  fields.day = (day as (string | undefined)[]).filter((part) => part !== undefined).map(Number);
  const rest = text.slice(opening.length);

  if (/\d$/.test(opening) && (rest === '' || /^t(?![a-z])/i.test(rest))) {
    fields.isIso = true;
    return rest === '' || readIsoTime(rest, fields) ? fields.toTime() : NaN;
  }
  return readLoosely(new Tokens(rest), fields) ? fields.toTime() : NaN;
}

function readIsoTime(text: string, fields: Fields): boolean {
  const match = ISO_TIME.exec(text);
  if (!match) return false;
  const [, hour, minute, second = 0, fraction = '0', sign, zoneHour = 0, zoneMinute = 0] = match;
  fields.time = [hour, minute, second].map(Number).concat(toMilliseconds(fraction));
  fields.zone = { sign: sign === '-' ? -1 : 1, hour: Number(zoneHour), minute: Number(zoneMinute) };
  return true;
}

function toMilliseconds(fraction: string): number {
  return Number(fraction.padEnd(3, '0').slice(0, 3));
}

function readLoosely(tokens: Tokens, fields: Fields): boolean {
  let hasNumber = fields.day.length > 0;
  for (let token; (token = tokens.next());) {
    if (token.kind === 'number') {
      hasNumber = true;
      if (!readNumber(Number(token.text), tokens, fields)) return false;
    } else if (token.kind === 'word') {
      if (!readWord(token.text, hasNumber, tokens, fields)) return false;
    } else if (isSign(token) && (fields.isUtc || fields.time.length > 0)) {
      hasNumber = true;
      if (!readOffset(token.text === '-' ? -1 : 1, tokens, fields)) return false;
    } else if (hasNumber && (isSign(token) || token.text === ')')) {
      return false;
    }
  }
  return true;
}

function isSign({ text }: Token): boolean {
  return text === '+' || text === '-';
}

function readNumber(number: number, tokens: Tokens, fields: Fields): boolean {
  const { time, zone, day } = fields;
  if (tokens.skip(':')) {
    if (tokens.skip(':')) return time.length === 0 && time.push(number, 0) > 0;
    tokens.skip('.');
    return time.push(number) <= 4;
  }
  if (tokens.skip('.') && fields.timeExpects(number)) {
    const fraction = tokens.next();
    if (fraction?.kind !== 'number') return false;
    time.push(number);
    fields.endTime(toMilliseconds(fraction.text));
  } else if (zone?.hour !== undefined && zone.minute === undefined && inRange(number, 0, 59)) {
    zone.minute = number;
  } else if (fields.timeExpects(number)) {
    fields.endTime(number);
    const after = tokens.peek();
    return !after || after.kind === 'space' || after.text === 'z' || isSign(after);
  } else {
    tokens.skip('-');
    return day.push(number) <= 3;
  }
  return true;
}

function readWord(word: string, hasNumber: boolean, tokens: Tokens, fields: Fields): boolean {
  const [month, hours] = [MONTHS.indexOf(word.slice(0, 3)), ZONES.get(word)];
  if ((word === 'am' || word === 'pm') && fields.time.length > 0) {
    fields.half = word;
  } else if (month >= 0) {
    fields.namedMonth = month + 1;
    tokens.skip('-');
  } else if (hours !== undefined && hasNumber) {
    fields.zone = { sign: hours < 0 ? -1 : 1, hour: Math.abs(hours), minute: 0 };
  } else {
    // Any word may come before the first number, as a weekday does, but not joined to it.
    return !hasNumber && tokens.peek()?.kind !== 'number';
  }
  return true;
}

function readOffset(sign: number, tokens: Tokens, fields: Fields): boolean {
  const digits = tokens.peek()?.kind === 'number' ? (tokens.next()?.text ?? '') : '';
  const number = Number(digits);
  if (tokens.peek()?.text === ':') fields.zone = { sign, hour: number };
  else if (inRange(digits.length, 1, 2)) fields.zone = { sign, hour: number, minute: 0 };
  else if (inRange(digits.length, 3, 4))
    fields.zone = { sign, hour: Math.floor(number / 100), minute: number % 100 };
  else return false;
  return true;
}

const group = { parse };

export type Group = typeof group;
provide(group);
