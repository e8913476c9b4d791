/** One function for each route of the owner API. The compiler checks them against the generated bindings. */

import createClient from 'openapi-fetch';
import type { paths } from './bindings/schema';
import { connection } from './connection.svelte';
import { Failure } from './failure';
import { host } from './host';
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
  DeployRequest,
  ExportRequest,
  ImportRequest,
  KvEntryQuery,
  KvKeysQuery,
  ListingQuery,
  LogQuery,
  NewAgent,
  NewUpstream,
  PagingQuery,
  PoolChange,
  PublishRequest,
  Revocation,
  SeriesQuery,
  TrafficQuery,
  UpstreamChange,
} from './types';

const { GET, POST, PUT, PATCH, DELETE } = createClient<paths>({
  baseUrl: host.origin,
  fetch: (request) => host.fetch(request),
});

async function answer<T>(asked: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await asked;
  if (data !== undefined) return data;
  if (response.status === 401) connection.expire();
  throw Failure.ofAnswer(response.status, error);
}

const items = async <T>(list: Promise<{ items: T[] }>) => (await list).items;
const named = (name: string) => ({ params: { path: { name } } });

export const status = () => answer(GET('/_api/status'));

export const query = (query: CapabilityQuery) => answer(GET('/_api/query', { params: { query } }));
export const capabilities = (query: ListingQuery) => answer(GET('/_api/capabilities', { params: { query } }));
export const inspect = (name: string, version?: number) =>
  answer(GET('/_api/inspect/{name}', { params: { path: { name }, query: { version } } }));
export const versions = (name: string) => items(answer(GET('/_api/versions/{name}', named(name))));
export const trash = () => items(answer(GET('/_api/trash')));
export const logs = (name: string, query: LogQuery, signal: AbortSignal) =>
  answer(GET('/_api/logs/{name}', { params: { path: { name }, query }, signal }));

export const deploy = (body: DeployRequest) => answer(POST('/_api/deploy', { body }));
export const restore = (capability: string, version?: number) =>
  answer(POST('/_api/restore', { body: { capability, version } }));
export const remove = (capability: string, force: boolean) =>
  answer(DELETE('/_api/remove', { body: { capability, force } }));

export const kvStores = () => items(answer(GET('/_api/kv')));
export const kvKeys = (query: KvKeysQuery) => items(answer(GET('/_api/kv/keys', { params: { query } })));
export const kvEntry = (query: KvEntryQuery) => answer(GET('/_api/kv/entry', { params: { query } }));
export const deleteKvEntry = (query: KvEntryQuery) => answer(DELETE('/_api/kv/entry', { params: { query } }));

export const slots = () => answer(GET('/_api/slots'));
export const paging = (query: PagingQuery) => items(answer(GET('/_api/paging', { params: { query } })));
export const evict = (capability: string) => answer(POST('/_api/evict', { body: { capability } }));
export const warm = (capability: string) => answer(POST('/_api/warm', { body: { capability } }));

export const traffic = (query: TrafficQuery) => answer(GET('/_api/traffic', { params: { query } }));
export const trafficCall = (id: number) => answer(GET('/_api/traffic/{id}', { params: { path: { id } } }));
export const trafficSeries = (query: SeriesQuery) =>
  answer(GET('/_api/traffic/series', { params: { query } }));
export const clearTraffic = () => answer(DELETE('/_api/traffic'));

export const upstreams = () => answer(GET('/_api/upstreams'));
export const presets = () => items(answer(GET('/_api/presets')));
export const testPreset = (body: NewUpstream) => answer(POST('/_api/presets/test', { body }));
export const addUpstream = (body: NewUpstream) => answer(POST('/_api/upstreams', { body }));
/** With a model, it is also asked for a few tokens. */
export const testUpstream = (name: string, model?: string) =>
  answer(POST('/_api/upstreams/{name}/test', { ...named(name), body: { model } }));
export const changeUpstream = (name: string, body: UpstreamChange) =>
  answer(PATCH('/_api/upstreams/{name}', { ...named(name), body }));
export const removeUpstream = (name: string) => answer(DELETE('/_api/upstreams/{name}', named(name)));
export const setPool = (name: string, body: PoolChange) =>
  answer(PUT('/_api/pools/{name}', { ...named(name), body }));
export const removePool = (name: string) => answer(DELETE('/_api/pools/{name}', named(name)));
/** A null pool removes the route. */
export const setRoute = (model: string, pool: string | null) =>
  items(answer(PUT('/_api/routes', { body: { model, pool } })));
export const models = () => answer(GET('/_api/models'));
export const usage = (days: number) => items(answer(GET('/_api/usage', { params: { query: { days } } })));

export const breakers = () => items(answer(GET('/_api/breakers')));
export const resetBreaker = (body: BreakerTarget) => items(answer(POST('/_api/breakers/reset', { body })));
export const holdBreaker = (body: BreakerTarget) => items(answer(POST('/_api/breakers/hold', { body })));

export const layers = () => items(answer(GET('/_api/layers')));
export const audit = (query: AuditQuery) => items(answer(GET('/_api/audit', { params: { query } })));
export const schemas = () => items(answer(GET('/_api/schemas')));
export const cache = () => answer(GET('/_api/cache'));
export const clearCache = () => answer(DELETE('/_api/cache'));

export const agents = () => items(answer(GET('/_api/agents')));
export const addAgent = (body: NewAgent) => answer(POST('/_api/agents', { body }));
export const limitAgent = (name: string, invokeOnly: boolean) =>
  answer(PATCH('/_api/agents/{name}', { ...named(name), body: { invoke_only: invokeOnly } }));
export const rotateToken = (name: string) => answer(POST('/_api/agents/{name}/rotate', named(name)));
export const revokeToken = (name: string) => answer(POST('/_api/agents/{name}/revoke', named(name)));
/** With its capabilities and KV data, for good. */
export const removeAgent = (name: string) =>
  answer(DELETE('/_api/agents/{name}', { params: { path: { name }, query: { force: true } } }));

export const clients = () => items(answer(GET('/_api/clients')));
export const connectClient = (name: ClientKind, body: ClientConnection) =>
  answer(POST('/_api/clients/{name}/connect', { params: { path: { name } }, body }));
export const disconnectClient = (name: ClientKind, body: ClientDisconnection) =>
  answer(POST('/_api/clients/{name}/disconnect', { params: { path: { name } }, body }));

export const data = () => answer(GET('/_api/data'));
export const exportFiles = () => items(answer(GET('/_api/data/exports')));
export const exportData = (body: ExportRequest) => answer(POST('/_api/data/export', { body }));
export const importData = (body: ImportRequest) => answer(POST('/_api/data/import', { body }));

export const backends = () => answer(GET('/_api/backends'));
export const switchPlan = (backend: BackendKind) =>
  answer(GET('/_api/backends/plan', { params: { query: { backend } } }));
export const switchBackend = (backend: BackendKind, fingerprint?: string) =>
  answer(POST('/_api/backends/switch', { body: { backend, fingerprint } }));

export const cloudflare = () => answer(GET('/_api/cloudflare'));
export const verifyToken = (token: string, accountId?: string) =>
  answer(POST('/_api/cloudflare/verify', { body: { token, account_id: accountId } }));
export const connectCloudflare = (body: ConnectRequest) => answer(POST('/_api/cloudflare/connect', { body }));
export const refreshCloudflare = () => answer(POST('/_api/cloudflare/refresh'));
export const disconnectCloudflare = () => answer(POST('/_api/cloudflare/disconnect'));
export const cleanupList = () => items(answer(GET('/_api/cloudflare/cleanup')));
export const cleanUp = (ids: string[]) => answer(POST('/_api/cloudflare/cleanup', { body: { ids } }));

export const publications = () => items(answer(GET('/_api/published')));
export const publishPlan = (name: string) =>
  answer(GET('/_api/publish/plan/{name}', { params: { path: { name } } }));
export const publish = (body: PublishRequest) => answer(POST('/_api/publish', { body }));
export const unpublish = (capability: string) => answer(POST('/_api/unpublish', { body: { capability } }));

export const sharing = () => answer(GET('/_api/sharing'));
export const issueCertificate = (agent: string, label: string) =>
  answer(POST('/_api/sharing/certificates', { body: { agent, label } }));
export const revokeCertificate = (id: string) =>
  answer(DELETE('/_api/sharing/certificates/{name}', named(id)));

export const search = () => answer(GET('/_api/search'));
export const retrySearch = () => answer(POST('/_api/search/retry'));
export const toxicity = () => answer(GET('/_api/toxicity'));
export const retryToxicity = () => answer(POST('/_api/toxicity/retry'));

export const loginItem = () => answer(GET('/_api/login-item'));
export const setLoginItem = (enabled: boolean) => answer(PUT('/_api/login-item', { body: { enabled } }));

export const config = () => answer(GET('/_api/config'));
export const configSchema = () => answer(GET('/_api/config/schema'));
export const previewConfig = (text: string, set: Record<string, unknown>) =>
  answer(POST('/_api/config/preview', { body: { text, set } }));
export const saveConfig = (text: string, revision: string) =>
  answer(PUT('/_api/config', { body: { text, revision } }));
/** Null removes a key. */
export const editConfig = (set: Record<string, string | string[] | number | boolean | null>) =>
  answer(PATCH('/_api/config', { body: { set } }));

export const grants = () => answer(GET('/_api/grants'));
export const approve = (body: Approval) => answer(POST('/_api/grants/approve', { body }));
export const refuse = (capability: string) => answer(POST('/_api/grants/refuse', { body: { capability } }));
export const revokeGrant = (body: Revocation) => answer(POST('/_api/grants/revoke', { body }));

export const secrets = () => answer(GET('/_api/secrets'));
export const setSecret = (name: string, value: string) =>
  answer(PUT('/_api/secrets/{name}', { ...named(name), body: { value } }));
export const deleteSecret = (name: string) => answer(DELETE('/_api/secrets/{name}', named(name)));
