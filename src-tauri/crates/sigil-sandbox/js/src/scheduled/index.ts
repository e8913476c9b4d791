// Sends the runs of a schedule to a module's `scheduled` handler.

import { NO_FETCH_HANDLER, runScheduled, SCHEDULED_HEADER } from '../shared/scheduled.ts';

const group = { runScheduled, SCHEDULED_HEADER, NO_FETCH_HANDLER };

export type Group = typeof group;
provide(group);
