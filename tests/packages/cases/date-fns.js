import { addDays, differenceInCalendarDays, format, formatDistance, parseISO } from 'date-fns';

const start = parseISO('2024-02-27T12:00:00');
const end = addDays(start, 3);
return {
  end: format(end, 'EEEE, MMMM do yyyy'),
  days: differenceInCalendarDays(end, start),
  words: formatDistance(end, start),
};
