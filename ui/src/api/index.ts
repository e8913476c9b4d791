export * as api from './routes';
export { call, pathOf, type Answer, type Call } from './call';
export { connection } from './connection.svelte';
export { desktop, type Desktop, type Standing } from './desktop';
export { Failure } from './failure';
export type * from './types';
