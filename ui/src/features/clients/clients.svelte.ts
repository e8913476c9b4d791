import { on } from 'svelte/events';
import { api, Live, type ClientServers, type ClientState, type ClientView } from '#api';
import type { Tone } from '#components/types';

/** No event tells of a change to the clients' files, so they are read again when the owner comes back. */
function readOnReturn<T>(live: Live<T>): Live<T> {
  $effect(() => on(window, 'focus', () => live.refresh()));
  return live;
}

export const liveClients = (): Live<ClientView[]> => readOnReturn(new Live(api.clients));

/** The MCP servers in each client's own settings. */
export const liveClientServers = (): Live<ClientServers[]> => readOnReturn(new Live(api.clientServers));

export const clientLabels: Record<ClientState, { label: string; tone: Tone; verb: string }> = {
  not_found: { label: 'Not found', tone: 'neutral', verb: 'Connect' },
  found: { label: 'Found', tone: 'accent', verb: 'Connect' },
  connected: { label: 'Connected', tone: 'good', verb: 'Disconnect' },
  stale: { label: 'Broken', tone: 'bad', verb: 'Repair' },
  foreign: { label: 'Other entry', tone: 'warn', verb: 'Replace' },
  unreadable: { label: 'Unreadable', tone: 'warn', verb: 'Check again' },
};
