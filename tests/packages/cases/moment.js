const moment = require('moment');

const time = moment.utc('2024-01-31 09:05', 'YYYY-MM-DD HH:mm');
return {
  next: time.clone().add(1, 'month').format('MMMM Do YYYY, h:mm a'),
  since: time.from(moment.utc('2024-03-01')),
};
