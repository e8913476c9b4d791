/** MCP servers to run and to sign in to. */

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Sigil } from './sigil';

const SERVERS = resolve(import.meta.dirname, '../../../tests/mcp_servers');

/** The command of a server whose tools `pid` and `echo` are read-only, and `write` is not. */
export const unruly = (start: 'well' | 'dies') => ['python3', join(SERVERS, 'unruly.py'), start];

/** The header that lets one request set a command. */
export function permit(sigil: Sigil): Record<string, string> {
  const [folder, name] = [join(sigil.home, 'permits'), randomBytes(20).toString('hex')];
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), '');
  return { 'x-sigil-permit': name };
}

/** Adds a command or a URL for every agent, and waits until it has listed its tools or cannot. */
export async function addServer(
  sigil: Sigil,
  name: string,
  target: string[] | string,
  settings = {},
): Promise<void> {
  const entry =
    typeof target === 'string'
      ? target
      : JSON.stringify({ command: target[0], args: target.slice(1), cwd: '~' });
  const body = { name, entry, settings: { agents: ['*'], ...settings } };
  await sigil.json('/_api/servers', { body, headers: permit(sigil) });
  await (await sigil.ask('/_api/warm', { body: { capability: `mcp:${name}` } })).text();
}

/** Three of the official servers and one that asks for a sign-in, at work for three agents. For screenshots. */
export async function stageServers(sigil: Sigil, guarded: string): Promise<void> {
  const [codex] = await Promise.all(['codex', 'claude-code', 'cursor'].map((name) => sigil.addAgent(name)));
  // A server starts in the user's folder, so the pictures show no path of this machine.
  symlinkSync(join(SERVERS, 'node_modules/@modelcontextprotocol'), join(sigil.userHome, 'mcp'));
  symlinkSync(join(SERVERS, 'unruly.py'), join(sigil.userHome, 'orders.py'));
  mkdirSync(join(sigil.userHome, 'notes'));
  const official = (name: string, ...args: string[]) => ['node', `mcp/server-${name}/dist/index.js`, ...args];
  await addServer(sigil, 'everything', official('everything', 'stdio'), { agents: ['cursor'] });
  await addServer(sigil, 'files', official('filesystem', 'notes'), { agents: ['claude-code', 'codex'] });
  await addServer(sigil, 'memory', official('memory'), { type: 'persistent', allow: ['create_*'] });
  await addServer(sigil, 'orders', ['python3', 'orders.py', 'dies']);
  await addServer(sigil, 'tracker', guarded);
  await sigil.json('/_api/evict', { body: { capability: 'mcp:everything' } });
  await sigil.run('files.list_allowed_directories', { token: codex, body: {} });
  await sigil.run('files.write_file', { token: codex, body: { path: 'todo.md', content: '' } });
  await sigil.json('/_api/grants/tools', {
    body: { agent: 'codex', tool: 'files.edit_file', decision: 'approve' },
  });
}

/** A remote server that is its own authorization server, and signs in whoever asks. */
export async function startGuardedServer(): Promise<{ url: string; close: () => void }> {
  const server = createServer((request, response) => void answer(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const metadata = '/.well-known/oauth-protected-resource/mcp';
  const documents: Record<string, object | undefined> = {
    [metadata]: { resource: `${origin}/mcp`, authorization_servers: [origin] },
    '/.well-known/oauth-authorization-server': {
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
    },
    '/register': { client_id: 'us', redirect_uris: [] },
    '/token': { access_token: 'an-access-token', token_type: 'Bearer', expires_in: 86_400 },
  };
  const results: Record<string, object | undefined> = {
    initialize: {
      protocolVersion: '2025-06-18',
      capabilities: { tools: {} },
      serverInfo: { name: 'tracker', version: '1' },
    },
    'tools/list': { tools: [{ name: 'who', inputSchema: { type: 'object' } }] },
  };

  async function answer(request: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams: query } = new URL(request.url ?? '', origin);
    const send = (body: object) =>
      response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    if (documents[pathname]) return send(documents[pathname]);
    if (pathname === '/authorize') {
      const location = `${query.get('redirect_uri') ?? ''}?code=granted&state=${query.get('state') ?? ''}`;
      return response.writeHead(302, { location }).end();
    }
    if (pathname !== '/mcp' || request.method !== 'POST') return response.writeHead(405).end();
    if (request.headers.authorization !== 'Bearer an-access-token')
      return response
        .writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${origin}${metadata}"` })
        .end();
    const { id, method } = (await json(request)) as { id?: unknown; method: string };
    if (id === undefined) return response.writeHead(202).end();
    const result = results[method];
    return send({
      jsonrpc: '2.0',
      id,
      ...(result ? { result } : { error: { code: -32601, message: 'no such method' } }),
    });
  }

  return { url: `${origin}/mcp`, close: () => server.close().closeAllConnections() };
}
