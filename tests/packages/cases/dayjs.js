import dayjs from 'dayjs';
import timezone from 'dayjs/plugin/timezone.js';
import utc from 'dayjs/plugin/utc.js';

dayjs.extend(utc);
dayjs.extend(timezone);
const time = dayjs.utc('2024-07-01T12:00:00Z');
return { next: time.add(1, 'month').format('YYYY-MM-DD'), tokyo: time.tz('Asia/Tokyo').format() };
