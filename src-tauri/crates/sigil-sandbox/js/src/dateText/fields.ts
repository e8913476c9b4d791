const MINUTE = 60_000;
const MAX_TIME = 8.64e15;

export function inRange(value: number, least: number, most: number): boolean {
  return value >= least && value <= most;
}

/** What has been read of a date so far. Local time is UTC. */
export class Fields {
  /** Up to three numbers, in the order of the text. */
  day: number[] = [];
  /** The hour, minute, second and millisecond, as far as they have come. */
  time: number[] = [];
  zone: { sign: number; hour?: number; minute?: number } | undefined;
  namedMonth: number | undefined;
  half: 'am' | 'pm' | undefined;
  isIso = false;

  get isUtc(): boolean {
    return this.zone?.hour === 0 && this.zone.minute === 0;
  }

  timeExpects(number: number): boolean {
    return inRange(this.time.length, 1, 3) && number <= (this.time.length === 3 ? 999 : 59);
  }

  endTime(last: number): void {
    this.time.push(last, 0, 0);
    this.time.length = 4;
  }

  toTime(): number {
    const { sign = 1, hour = 0, minute = 0 } = this.zone ?? {};
    const time = this.#midnight() + this.#sinceMidnight() - sign * (hour * 60 + minute) * MINUTE;
    return Math.abs(time) <= MAX_TIME ? time : NaN;
  }

  #midnight(): number {
    if (this.day.length === 0) return NaN;
    const [first = 1, second = 1, third = 1] = this.day;
    const yearFirst = this.isIso || !inRange(first, 1, 31);
    const [written, month, day] =
      this.namedMonth === undefined
        ? yearFirst
          ? [first, second, third]
          : [third, first, second]
        : yearFirst
          ? [first, this.namedMonth, second]
          : [second, this.namedMonth, first];
    if (!inRange(month, 1, 12) || !inRange(day, 1, 31)) return NaN;
    const century = this.isIso || !inRange(written, 0, 99) ? 0 : written < 50 ? 2000 : 1900;
    return new Date(0).setUTCFullYear(written + century, month - 1, day);
  }

  #sinceMidnight(): number {
    const [written = 0, minute = 0, second = 0, millisecond = 0] = this.time;
    if (this.half && written > 12) return NaN;
    const hour = this.half ? (written % 12) + (this.half === 'pm' ? 12 : 0) : written;
    const time = (hour * 60 + minute) * MINUTE + second * 1000 + millisecond;
    return minute < 60 && second < 60 && millisecond < 1000 && time <= 24 * 60 * MINUTE ? time : NaN;
  }
}
