/** The console is written in English, so its numbers are too. Dates follow the owner's locale. */
const digits = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });
const compactFormat = new Intl.NumberFormat('en', {
  notation: 'compact',
  maximumSignificantDigits: 3,
  roundingMode: 'floor',
});
const cents = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' });
// Made once: `toLocaleString` makes one for each call, which a flood of log entries would feel.
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

const times = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: 'full' });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const WEEKDAY_TIME = { weekday: 'short', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
const weekdayTimes = new Intl.DateTimeFormat(undefined, WEEKDAY_TIME);
const weekTimes = new Intl.DateTimeFormat(undefined, { ...WEEKDAY_TIME, day: 'numeric' });

export function timeOfDay(at: number): string {
  return times.format(at);
}

/** The time of day if that was today. History outlasts a day, so an earlier time has its weekday. */
export function recentTime(at: number, now = Date.now()): string {
  const isToday = new Date(at).toDateString() === new Date(now).toDateString();
  return (isToday ? times : weekdayTimes).format(at);
}

/** For a time within a week or so of now. */
export function timeOfWeek(at: number): string {
  return weekTimes.format(at);
}

export function date(at: number): string {
  return dates.format(at);
}

export function day(at: number): string {
  return days.format(at);
}

export function moment(at: number | Date): string {
  return moments.format(at);
}

export function count(value: number): string {
  return digits.format(value);
}

/** As in 1.25M. Rounded down, so that a cap never looks reached before it is. */
export function compact(value: number): string {
  return compactFormat.format(value);
}

/** An amount under a cent gets more digits, and never looks like nothing. */
export function dollars(value: number): string {
  if (value <= 0 || value >= 0.01) return cents.format(value);
  return value < 0.0001 ? '< $0.0001' : `$${value.toFixed(4)}`;
}

/** In a cap's unit. */
export function amount(value: number, unit: 'tokens' | 'usd'): string {
  return unit === 'usd' ? dollars(value) : `${compact(value)} tokens`;
}

export function plural(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

export function percent(part: number, whole: number): string {
  // Rounded down, so that 100% means all of them.
  return whole === 0 ? '–' : `${count(Math.floor((part / whole) * 1000) / 10)}%`;
}

export function bytes(value: number): string {
  const units = ['B', 'KB', 'MB', 'GB'];
  let unit = 0;
  for (; value >= 1024 && unit < units.length - 1; unit++) value /= 1024;
  return `${rounded(value)} ${units[unit] ?? ''}`;
}

/** How long something took. */
export function duration(ms: number): string {
  if (ms < 0.1) return '< 0.1 ms';
  return ms < 999.5 ? `${rounded(ms)} ms` : `${rounded(ms / 1000)} s`;
}

/** A length of time in its largest whole unit. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.round(minutes / 60);
  return hours < 24 ? `${hours} h` : plural(Math.round(hours / 24), 'day');
}

export function relative(at: number, now: number): string {
  if (at - now > 1000) return `in ${span(at - now)}`;
  return now - at < 5000 ? 'just now' : `${span(now - at)} ago`;
}

function rounded(value: number): string {
  return count(value < 10 ? value : Math.round(value));
}
