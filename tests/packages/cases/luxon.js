import { DateTime } from 'luxon';

const time = DateTime.fromISO('2024-03-10T06:30:00Z').setZone('America/New_York').plus({ hours: 1 });
return { iso: time.toISO(), text: time.setLocale('fr').toFormat('cccc d LLLL yyyy'), week: time.weekNumber };
