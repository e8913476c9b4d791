import { CronExpressionParser } from 'cron-parser';

const interval = CronExpressionParser.parse('0 8 * * 1-5', {
  currentDate: '2024-03-29T12:00:00Z',
  tz: 'Europe/Berlin',
});
return [interval.next().toISOString(), interval.next().toISOString()];
