/** Locations are URL hashes, which work alike in the window and below /_console/. */

import { on } from 'svelte/events';
import { createSubscriber } from 'svelte/reactivity';
import { serverTarget } from './targets';

const subscribe = createSubscriber((update) => on(window, 'hashchange', update));

let holds = 0;
let heldHash = '';

function shownHash(): string {
  subscribe();
  return holds > 0 ? heldHash : location.hash;
}

/** Keeps the screen where it is, whatever Back or a link does to the location, until the result is called. */
export function holdScreen(): () => void {
  if (holds++ === 0) heldHash = location.hash;
  // It ends a moment later, so that a dialog which is about to be drawn can take it over.
  return () =>
    void setTimeout(() => {
      if (--holds === 0 && heldHash !== location.hash) dispatchEvent(new HashChangeEvent('hashchange'));
    });
}

/** For work whose answer is shown only once, and so needs its screen to be there still. */
export function holdingScreen<Result>(work: Promise<Result>): Promise<Result> {
  return work.finally(holdScreen());
}

/** The segments of the current location, as state. Names need no escaping in a URL. */
export function pathSegments(): string[] {
  const path = shownHash().replace(/\?.*/, '');
  return path.startsWith('#/') ? path.split('/').slice(1).filter(Boolean) : [];
}

/** What follows the location's `?`, as state. */
export function query(): Partial<Record<string, string>> {
  return Object.fromEntries(new URLSearchParams(shownHash().replace(/^[^?]*/, '')));
}

/** As `navigate`, for a change that Back should not have to step through, such as a filter's. */
export function replaceUrl(href: string): void {
  history.replaceState(null, '', href);
  dispatchEvent(new HashChangeEvent('hashchange'));
}

export function navigate(href: string): void {
  location.hash = href;
}

const at = (...segments: (string | number | undefined)[]) => ['#', ...segments.filter(Boolean)].join('/');

type Parameters = Record<string, string | number | boolean | undefined>;

function withQuery(href: string, parameters: Parameters): string {
  const given = Object.entries(parameters).filter(([, value]) => value);
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${href}?${text}` : href;
}

export const to = {
  overview: '#/',
  capabilities: at('capabilities'),
  capability: (name: string, tab?: string, version?: number) => at('capabilities', name, tab, version),
  edit: (name: string) => at('capabilities', name, 'edit'),
  // A full name always holds two hyphens, so none can be mistaken for these.
  deploy: at('capabilities', 'new'),
  examples: at('capabilities', 'examples'),
  stores: at('capabilities', 'data'),
  databases: at('capabilities', 'databases'),
  /** `name` is as in `alice/DB`. */
  database: (name: string) => withQuery(at('capabilities', 'databases'), { name }),
  trash: at('capabilities', 'trash'),
  /** What one call logged. */
  logsOf: (name: string, request: string) => withQuery(at('capabilities', name, 'logs'), { request }),
  servers: at('servers'),
  server: (name: string, tab?: string) => at('servers', name, tab),
  addServer: withQuery(at('servers'), { add: true }),
  importServers: (client?: string) => withQuery(at('servers'), { import: true, client }),
  /** The page of a capability, or of the server that a name such as `mcp:files` or `files.read` belongs to. */
  target(name: string, tab?: string, version?: number): string {
    const { server, tool } = serverTarget(name) ?? {};
    if (!server) return to.capability(name, tab, version);
    return tab === 'logs' ? to.server(server, tab) : withQuery(to.server(server), { tool });
  },
  schedules: at('schedules'),
  schedule: (name: string) => at('schedules', name),
  inbox: at('inbox'),
  traffic: at('traffic'),
  /** By `q`, `failures`, `kind`, `agent` and `target`; `call` opens one. */
  calls: (filter: Parameters) => withQuery(at('traffic'), filter),
  evictions: at('evictions'),
  models: at('models'),
  upstream: (name: string) => at('models', 'upstreams', name),
  pools: at('models', 'pools'),
  privacy: at('models', 'privacy'),
  usage: at('usage'),
  breakers: at('breakers'),
  layer: (layer: string) => at('breakers', 'layers', layer),
  breakerList: at('breakers', 'targets'),
  breakerOf: (q: string) => withQuery(at('breakers', 'targets'), { q }),
  audit: (layer?: string, target?: string) => withQuery(at('breakers', 'audit', layer), { target }),
  ruleHistory: (rule: string) => withQuery(at('breakers', 'audit'), { rule }),
  agents: at('agents'),
  grants: at('grants'),
  /** The dialog that sets this secret. */
  secret: (secret: string) => withQuery(at('grants'), { secret }),
  backends: at('backends'),
  settings: at('settings'),
  /** The settings that a search for `q` finds. */
  setting: (q: string) => withQuery(at('settings'), { q }),
  general: at('settings', 'general'),
};
