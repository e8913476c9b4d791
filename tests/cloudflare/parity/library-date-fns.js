import * as dates from 'date-fns';
import { de } from 'date-fns/locale/de';
import { ja } from 'date-fns/locale/ja';

const THEN = dates.parseISO('2024-01-31T23:30:15.250+02:00');
const LATER = new Date('March 10, 2025 08:00 PST');

export default {
  formatted: () =>
    [undefined, de, ja].map((locale) =>
      dates.format(THEN, "PPPPpppp QQQ wo 'day' DDD", { locale, useAdditionalDayOfYearTokens: true }),
    ),
  standards: () => [
    dates.formatISO(THEN),
    dates.formatRFC3339(THEN),
    dates.formatRFC7231(THEN),
    dates.getISOWeek(THEN),
  ],
  parsed: () => [
    dates.parse('7. März 2024 14:05', 'd. MMMM yyyy HH:mm', THEN, { locale: de }),
    dates.isValid(dates.parse('30/02/2024', 'dd/MM/yyyy', THEN)),
    dates.parseISO('2024-W10-4'),
  ],
  arithmetic: () => [
    dates.addMonths(THEN, 1),
    dates.addBusinessDays(THEN, 10),
    dates.startOfWeek(THEN),
    dates.endOfQuarter(THEN),
    dates.differenceInCalendarDays(LATER, THEN),
  ],
  intervals: () => [
    dates.eachMonthOfInterval({ start: THEN, end: LATER }).length,
    dates.formatDuration(dates.intervalToDuration({ start: THEN, end: LATER })),
  ],
  distances: () => [
    dates.formatDistance(THEN, LATER, { addSuffix: true, locale: de }),
    dates.formatRelative(dates.subDays(THEN, 2), THEN),
  ],
  byIntl: () => [
    dates.intlFormat(THEN, { dateStyle: 'long' }, { locale: 'fr' }),
    dates.intlFormatDistance(THEN, LATER),
  ],
  invalid: () => dates.format(new Date('soon'), 'P'),
};
