/**
 * One function for each route of the owner API. The compiler checks them against the generated bindings.
 *
 * A `read` lists the events that make its answer stale. Most writes publish such events and declare nothing here.
 * A `write` lists what it changes without one.
 */

import createClient from 'openapi-fetch';
import { parseDocument } from '#lib/json';
import type { paths } from './bindings/schema';
import { connection } from './connection.svelte';
import { Failure } from './failure';
import { host } from './host';
import { read, write } from './staleness';
import type {
  Approval,
  AuditQuery,
  BackendKind,
  BreakerTarget,
  CapabilityQuery,
  ClientConnection,
  ClientDisconnection,
  ClientKind,
  ConnectRequest,
  DatabaseName,
  DeployRequest,
  ExportRequest,
  ImportRequest,
  InboxQuery,
  InboxSelection,
  KvEntryQuery,
  KvKeysQuery,
  ListingQuery,
  LogQuery,
  NewAgent,
  NewUpstream,
  PagingQuery,
  PoolChange,
  PublishRequest,
  RestoreRequest,
  Revocation,
  RouteView,
  SeriesQuery,
  ServerAddition,
  ServerEdit,
  ToolDecision,
  TrafficQuery,
  UpstreamChange,
} from './types';

const { GET, POST, PUT, PATCH, DELETE } = createClient<paths>({
  baseUrl: host.origin,
  fetch: (request) => host.fetch(request),
});

async function unwrap<T>(request: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await request;
  if (data !== undefined) return data;
  if (response.status === 401) connection.expire();
  throw Failure.fromBody(response.status, error);
}

/** Spread into the options of a route whose answer carries an author's own JSON, whose numbers may be long. */
const exactly = {
  async fetch(request: Request) {
    const response = await host.fetch(request);
    const text = await response.text();
    // openapi-fetch has no option for a parser, but calls `json` on an answer whose length is known.
    const headers = { 'content-length': String(text.length) };
    const json = () => Promise.resolve(parseDocument(text));
    return Object.assign(new Response(text, { status: response.status, headers }), { json });
  },
};

const items = async <T>(list: Promise<{ items: T[] }>) => (await list).items;
const named = (name: string) => ({ params: { path: { name } } });

export const status = read(
  [
    'activity',
    'agents',
    'alert',
    'backend',
    'breaker',
    'capability',
    'config',
    'grants',
    'inbox',
    'paging',
    'schedules',
    'servers',
    'status',
    'upstreams',
  ],
  () => unwrap(GET('/_api/status')),
);

export const query = read(['capability'], (query: CapabilityQuery) =>
  unwrap(GET('/_api/query', { params: { query } })),
);
export const capabilities = read(['activity', 'capability', 'grants', 'paging'], (query: ListingQuery) =>
  unwrap(GET('/_api/capabilities', { params: { query } })),
);
export const inspect = read(
  ['activity', 'capability', 'grants', 'hooks', 'paging'],
  (name: string, version?: number) =>
    unwrap(GET('/_api/inspect/{name}', { params: { path: { name }, query: { version } }, ...exactly })),
);
/** `inspect` for a reader that shows no usage or residency, and so need not follow every call. */
export const definition = read(['capability', 'grants'], (name: string) => inspect(name));
export const versions = read(['capability'], (name: string) =>
  items(unwrap(GET('/_api/versions/{name}', named(name)))),
);
export const trash = read(['agents', 'capability', 'config'], () => items(unwrap(GET('/_api/trash'))));
export const logs = (name: string, query: LogQuery, signal: AbortSignal) =>
  unwrap(GET('/_api/logs/{name}', { params: { path: { name }, query }, signal }));

export const slots = read(['activity', 'backend', 'capability', 'config', 'paging'], () =>
  unwrap(GET('/_api/slots')),
);
export const paging = read(['paging'], (query: PagingQuery) =>
  items(unwrap(GET('/_api/paging', { params: { query } }))),
);

export const servers = read(['activity', 'config', 'paging', 'secrets', 'servers'], () =>
  unwrap(GET('/_api/servers')),
);
export const server = read([...servers.staleAfter], (name: string) =>
  unwrap(GET('/_api/servers/{name}', { ...named(name), ...exactly })),
);

/** No event tells of a slot that is still being vacated, or of the use that a page-in counts as. */
const residency = [status, capabilities, inspect, slots, servers, server];
export const evict = write(residency, (capability: string) =>
  unwrap(POST('/_api/evict', { body: { capability } })),
);
export const warm = write(residency, (capability: string) =>
  unwrap(POST('/_api/warm', { body: { capability } })),
);
export const deploy = write(residency, (body: DeployRequest) => unwrap(POST('/_api/deploy', { body })));
/** The trash is purged by age without an event, which a refused restore may be the first to show. */
export const restore = write([...residency, trash], (body: RestoreRequest) =>
  unwrap(POST('/_api/restore', { body })),
);
export const remove = write(residency, (capability: string, force: boolean) =>
  unwrap(DELETE('/_api/remove', { body: { capability, force } })),
);

export const schedules = read(['agents', 'backend', 'capability', 'config', 'grants', 'schedules'], () =>
  items(unwrap(GET('/_api/schedules', exactly))),
);
export const pauseSchedule = (name: string, paused: boolean) =>
  unwrap(PATCH('/_api/schedules/{name}', { ...named(name), body: { paused } }));
export const runs = read([...schedules.staleAfter], (name: string) =>
  unwrap(GET('/_api/runs/{name}', { ...named(name), ...exactly })),
);
/** Answers when the run has ended. */
export const runNow = (name: string) => unwrap(POST('/_api/runs/{name}', named(name)));

export const inbox = read(['agents', 'inbox'], (query: InboxQuery) =>
  unwrap(GET('/_api/inbox', { params: { query } })),
);
export const markRead = (body: InboxSelection) => unwrap(POST('/_api/inbox/read', { body }));
export const deleteFromInbox = (body: InboxSelection) => unwrap(DELETE('/_api/inbox', { body }));

/** Only this answer has the hook's URL. With `rotate`, it replaces the one that the capability has. */
export const makeHook = (capability: string, rotate: boolean) =>
  unwrap(POST('/_api/hooks', { body: { capability, rotate } }));
export const revokeHook = (name: string) => unwrap(DELETE('/_api/hooks/{name}', named(name)));

export const kvStores = read(['activity', 'agents'], () => items(unwrap(GET('/_api/kv'))));
export const kvKeys = read(['activity', 'agents'], (query: KvKeysQuery) =>
  items(unwrap(GET('/_api/kv/keys', { params: { query } }))),
);
export const kvEntry = read(['activity', 'agents'], (query: KvEntryQuery) =>
  unwrap(GET('/_api/kv/entry', { params: { query } })),
);
export const deleteKvEntry = write([kvStores, kvKeys, kvEntry], (query: KvEntryQuery) =>
  unwrap(DELETE('/_api/kv/entry', { params: { query } })),
);

export const databases = read(['activity', 'agents'], () => items(unwrap(GET('/_api/databases'))));
/** A statement that would change anything is refused, with the `field` `write`. */
export const readSql = read(['activity', 'agents'], ({ agent, database }: DatabaseName, sql: string) =>
  unwrap(POST('/_api/databases/query', { body: { agent, database, sql } })),
);
export const writeSql = write([databases, readSql], ({ agent, database }: DatabaseName, sql: string) =>
  unwrap(POST('/_api/databases/query', { body: { agent, database, sql, write: true } })),
);
export const deleteDatabase = write([databases], ({ agent, database }: DatabaseName) =>
  unwrap(DELETE('/_api/databases', { params: { query: { agent, database } } })),
);

export const traffic = read(['activity'], (query: TrafficQuery) =>
  unwrap(GET('/_api/traffic', { params: { query } })),
);
export const trafficCall = read([], (id: number) =>
  unwrap(GET('/_api/traffic/{id}', { params: { path: { id } } })),
);
export const trafficSeries = (query: SeriesQuery) =>
  unwrap(GET('/_api/traffic/series', { params: { query } }));
export const clearTraffic = write([traffic, trafficCall], () => unwrap(DELETE('/_api/traffic')));

export const upstreams = read(['activity', 'breaker', 'config', 'secrets', 'upstreams'], () =>
  unwrap(GET('/_api/upstreams')),
);
export const presets = read([], () => items(unwrap(GET('/_api/presets'))));
export const localServers = read(['config'], () => items(unwrap(GET('/_api/presets/running'))));
export const testPreset = (body: NewUpstream) => unwrap(POST('/_api/presets/test', { body }));
export const addUpstream = (body: NewUpstream) => unwrap(POST('/_api/upstreams', { body }));
/** With a model, it is also asked for a few tokens. A pass clears failed probes, which has no event. */
export const testUpstream = write([upstreams], (name: string, model?: string) =>
  unwrap(POST('/_api/upstreams/{name}/test', { ...named(name), body: { model } })),
);
/** Tests it as it would be, and saves nothing. */
export const testChange = (name: string, change: UpstreamChange) =>
  unwrap(POST('/_api/upstreams/{name}/test', { ...named(name), body: { change } }));
export const changeUpstream = (name: string, body: UpstreamChange) =>
  unwrap(PATCH('/_api/upstreams/{name}', { ...named(name), body }));
export const removeUpstream = (name: string) => unwrap(DELETE('/_api/upstreams/{name}', named(name)));
export const setPool = (name: string, body: PoolChange) =>
  unwrap(PUT('/_api/pools/{name}', { ...named(name), body }));
export const removePool = (name: string) => unwrap(DELETE('/_api/pools/{name}', named(name)));
/** A null pool removes the route. */
export const setRoute = (model: string, pool: string | null) =>
  items(unwrap(PUT('/_api/routes', { body: { model, pool } })));
/** Refused with `already_exists` if there is a route for that glob. */
export const addRoute = (model: string, pool: string) =>
  items(unwrap(PUT('/_api/routes', { body: { model, pool, create: true } })));
export const moveRoute = (route: RouteView, from: number, to: number) =>
  items(unwrap(POST('/_api/routes/move', { body: { route, from, to } })));
export const matchRoute = read(['config'], (model: string) =>
  unwrap(GET('/_api/routes/match', { params: { query: { model } } })),
);
export const models = read(['config', 'grants', 'secrets', 'upstreams'], () => unwrap(GET('/_api/models')));
export const usage = read(['activity', 'agents', 'config'], (days: number) =>
  items(unwrap(GET('/_api/usage', { params: { query: { days, by: 'model' } } }))),
);
export const caps = read(['activity', 'agents', 'config'], () => items(unwrap(GET('/_api/usage/caps'))));

/** A closed breaker has no event of its own. Calls raise its count of failures, and a new secret clears it. */
export const breakers = read(
  ['activity', 'agents', 'breaker', 'capability', 'config', 'secrets', 'upstreams'],
  () => items(unwrap(GET('/_api/breakers'))),
);
/** Incidents that share an audit entry raise its count with no event of their own, but come with calls. */
export const layers = read(['activity', 'agents', 'audit', 'capability', 'config', 'secrets'], () =>
  items(unwrap(GET('/_api/layers'))),
);
export const audit = read(['activity', 'audit'], (query: AuditQuery) =>
  items(unwrap(GET('/_api/audit', { params: { query } }))),
);
export const schemas = read([], () => items(unwrap(GET('/_api/schemas'))));
export const cache = read(['activity', 'agents', 'config'], () => unwrap(GET('/_api/cache')));
export const clearCache = write([cache, layers], () => unwrap(DELETE('/_api/cache')));

/** A reset of a closed breaker clears its count of failures, and that has no event. */
const breakerStates = [breakers, upstreams, layers];
export const resetBreaker = write(breakerStates, (body: BreakerTarget) =>
  items(unwrap(POST('/_api/breakers/reset', { body }))),
);
export const holdBreaker = write(breakerStates, (body: BreakerTarget) =>
  items(unwrap(POST('/_api/breakers/hold', { body }))),
);

export const agents = read(['agents', 'capability'], () => items(unwrap(GET('/_api/agents'))));
export const addAgent = (body: NewAgent) => unwrap(POST('/_api/agents', { body }));
export const limitAgent = (name: string, invokeOnly: boolean) =>
  unwrap(PATCH('/_api/agents/{name}', { ...named(name), body: { invoke_only: invokeOnly } }));
export const rotateToken = (name: string) => unwrap(POST('/_api/agents/{name}/rotate', named(name)));
export const revokeToken = (name: string) => unwrap(POST('/_api/agents/{name}/revoke', named(name)));
/** With its capabilities, KV data and databases, for good. */
export const removeAgent = (name: string) =>
  unwrap(DELETE('/_api/agents/{name}', { params: { path: { name }, query: { force: true } } }));

export const clients = read(['agents', 'config'], () => items(unwrap(GET('/_api/clients'))));
export const clientServers = read(['agents', 'config'], () => items(unwrap(GET('/_api/server-imports'))));
export const connectPlan = read(['config'], (name: ClientKind, body: ClientConnection) =>
  unwrap(
    POST('/_api/clients/{name}/connect', { params: { path: { name } }, body: { ...body, dry_run: true } }),
  ),
);
export const disconnectPlan = read([], (name: ClientKind) =>
  unwrap(POST('/_api/clients/{name}/disconnect', { params: { path: { name } }, body: { dry_run: true } })),
);
export const connectClient = write(
  [clients, clientServers, connectPlan],
  (name: ClientKind, body: ClientConnection) =>
    unwrap(POST('/_api/clients/{name}/connect', { params: { path: { name } }, body })),
);
export const disconnectClient = write(
  [clients, clientServers, disconnectPlan],
  (name: ClientKind, body: ClientDisconnection) =>
    unwrap(POST('/_api/clients/{name}/disconnect', { params: { path: { name } }, body })),
);

export const additionPlan = read([], (body: ServerAddition) =>
  unwrap(POST('/_api/servers', { body: { ...body, dry_run: true } })),
);
export const addServers = (body: ServerAddition) => unwrap(POST('/_api/servers', { body }));
export const editServer = (name: string, body: ServerEdit) =>
  unwrap(PATCH('/_api/servers/{name}', { ...named(name), body }));
export const removeServer = (name: string) => unwrap(DELETE('/_api/servers/{name}', named(name)));
export const signInToServer = (name: string) => unwrap(POST('/_api/servers/{name}/sign-in', named(name)));
export const signOutOfServer = (name: string) => unwrap(DELETE('/_api/servers/{name}/sign-in', named(name)));

/** A plan stays as it was shown. One that has changed is refused, and read again. */
export const importPlan = read([], (name: ClientKind, only: string[]) =>
  unwrap(POST('/_api/server-imports/{name}', { params: { path: { name } }, body: { only, dry_run: true } })),
);
export const undoImportPlan = read([], (name: ClientKind) =>
  unwrap(POST('/_api/server-imports/{name}/undo', { params: { path: { name } }, body: { dry_run: true } })),
);
export const importServers = write(
  [clientServers, importPlan],
  (name: ClientKind, only: string[], revision: string) =>
    unwrap(POST('/_api/server-imports/{name}', { params: { path: { name } }, body: { only, revision } })),
);
export const undoImport = write([clientServers, undoImportPlan], (name: ClientKind, revision: string) =>
  unwrap(POST('/_api/server-imports/{name}/undo', { params: { path: { name } }, body: { revision } })),
);

export const data = read(['agents', 'capability', 'config', 'grants', 'secrets', 'status'], () =>
  unwrap(GET('/_api/data')),
);
export const exportFiles = read([], () => items(unwrap(GET('/_api/data/exports'))));
export const exportData = write([data, exportFiles], (body: ExportRequest) =>
  unwrap(POST('/_api/data/export', { body })),
);
export const importData = write([exportFiles], (body: ImportRequest) =>
  unwrap(POST('/_api/data/import', { body })),
);

export const backends = read(['backend', 'config'], () => unwrap(GET('/_api/backends')));
/** A plan stays as it was shown, since the owner approves just that. One that has changed is refused, and read again. */
export const switchPlan = read([], (backend: BackendKind) =>
  unwrap(GET('/_api/backends/plan', { params: { query: { backend } } })),
);
export const switchBackend = write([switchPlan], (backend: BackendKind, fingerprint?: string) =>
  unwrap(POST('/_api/backends/switch', { body: { backend, fingerprint } })),
);

export const dismissSwitch = write([backends, status], () => unwrap(DELETE('/_api/backends/switch')));

export const cloudflare = read(['backend', 'config', 'paging', 'secrets'], () =>
  unwrap(GET('/_api/cloudflare')),
);
/** No event tells of the API calls that are left, or of the pool's slots once a script has come or gone. */
const accountLimits = [cloudflare, backends, slots, status];
export const verifyToken = write([cloudflare], (token: string, accountId?: string) =>
  unwrap(POST('/_api/cloudflare/verify', { body: { token, account_id: accountId } })),
);
export const connectCloudflare = write(accountLimits, (body: ConnectRequest) =>
  unwrap(POST('/_api/cloudflare/connect', { body })),
);
export const refreshCloudflare = write(accountLimits, () => unwrap(POST('/_api/cloudflare/refresh')));
export const disconnectCloudflare = write(accountLimits, () => unwrap(POST('/_api/cloudflare/disconnect')));
export const cleanupList = read([], () => items(unwrap(GET('/_api/cloudflare/cleanup'))));
export const cleanUp = write([...accountLimits, cleanupList], (ids: string[]) =>
  unwrap(POST('/_api/cloudflare/cleanup', { body: { ids } })),
);

export const publications = read(['backend', 'capability', 'config'], () =>
  items(unwrap(GET('/_api/published'))),
);
export const publishPlan = read([], (name: string) =>
  unwrap(GET('/_api/publish/plan/{name}', { params: { path: { name } } })),
);
export const publish = write([...accountLimits, publishPlan], (body: PublishRequest) =>
  unwrap(POST('/_api/publish', { body })),
);
export const unpublish = write(accountLimits, (capability: string) =>
  unwrap(POST('/_api/unpublish', { body: { capability } })),
);

export const sharing = read(['agents', 'config', 'status'], () => unwrap(GET('/_api/sharing')));
export const issueCertificate = (agent: string, label: string) =>
  unwrap(POST('/_api/sharing/certificates', { body: { agent, label } }));
export const revokeCertificate = (id: string) =>
  unwrap(DELETE('/_api/sharing/certificates/{name}', named(id)));

export const search = read(['config', 'search'], () => unwrap(GET('/_api/search')));
export const retrySearch = write([search], () => unwrap(POST('/_api/search/retry')));
export const toxicity = read(['config', 'toxicity'], () => unwrap(GET('/_api/toxicity')));
export const retryToxicity = write([toxicity], () => unwrap(POST('/_api/toxicity/retry')));

export const loginItem = read(['status'], () => unwrap(GET('/_api/login-item')));
export const setLoginItem = write([loginItem], (enabled: boolean) =>
  unwrap(PUT('/_api/login-item', { body: { enabled } })),
);

export const signInLink = () => unwrap(POST('/_api/sign-in/link'));

export const config = read(['backend', 'config', 'status'], () => unwrap(GET('/_api/config')));
export const configSchema = read([], () => unwrap(GET('/_api/config/schema')));
export const previewConfig = (text: string, set: Record<string, unknown>) =>
  unwrap(POST('/_api/config/preview', { body: { text, set } }));
export const saveConfig = (text: string, revision: string) =>
  unwrap(PUT('/_api/config', { body: { text, revision } }));
/** Null removes a key. */
export const editConfig = (set: Record<string, string | string[] | number | boolean | null>) =>
  unwrap(PATCH('/_api/config', { body: { set } }));

export const grants = read(['backend', 'capability', 'grants', 'secrets', 'servers'], () =>
  unwrap(GET('/_api/grants')),
);
export const approve = write([...residency, grants], (body: Approval) =>
  unwrap(POST('/_api/grants/approve', { body })),
);
export const refuse = (capability: string, version: number) =>
  unwrap(POST('/_api/grants/refuse', { body: { capability, version } }));
export const dismiss = (capability: string, version: number) =>
  unwrap(POST('/_api/grants/dismiss', { body: { capability, version } }));
export const revokeGrant = (body: Revocation) => unwrap(POST('/_api/grants/revoke', { body }));
export const decideOnTool = write([grants], (body: ToolDecision) =>
  unwrap(POST('/_api/grants/tools', { body })),
);

export const secrets = read(['capability', 'config', 'grants', 'secrets'], () =>
  unwrap(GET('/_api/secrets')),
);
export const setSecret = (name: string, value: string) =>
  unwrap(PUT('/_api/secrets/{name}', { ...named(name), body: { value } }));
export const deleteSecret = (name: string) => unwrap(DELETE('/_api/secrets/{name}', named(name)));
