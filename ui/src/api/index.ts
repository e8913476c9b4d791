export * as api from './routes';
export { act, Action } from './action.svelte';
export { call, pathOf, type CallResult, type Call } from './call';
export { connection } from './connection.svelte';
export { desktop, openInBrowser, type Desktop, type DesktopState } from './desktop';
export { Failure } from './failure';
export { Live } from './live.svelte';
export { provideStatus, useStatus } from './status';
export type * from './types';
