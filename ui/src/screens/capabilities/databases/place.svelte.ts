/** Where the owner is among the databases, and what was typed there. It outlasts a visit to another screen. */

import type { DatabaseName } from '#api';
import { storeName } from '../../../features/capabilities/names';
import { QuerySession } from './query.svelte';

export const nameOf = ({ agent, database }: DatabaseName) => storeName(agent, database);

export const place = $state<{ name?: string; view: 'tables' | 'query' }>({ view: 'tables' });

const queries: Record<string, QuerySession> = {};

/** Each database has its own, so that SQL typed for one is never run on another. */
export function queryOf({ agent, database }: DatabaseName): QuerySession {
  return (queries[storeName(agent, database)] ??= new QuerySession({ agent, database }));
}
