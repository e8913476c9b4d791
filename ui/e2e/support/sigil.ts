import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';

const target = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, '../../../target');
export const PROGRAM = join(process.env.SIGIL_BIN_DIR ?? join(target, 'debug'), 'sigil');

interface Asking {
  /** POST if there is a body, else GET. */
  method?: string;
  body?: unknown;
  /** The owner's, unless given. */
  token?: string;
  headers?: Record<string, string>;
}

/** One `sigil serve` on a free port, with a home of its own and a user's folder of its own. */
export class Sigil {
  readonly #root = mkdtempSync(join(tmpdir(), 'sigil-e2e-'));
  /** `SIGIL_HOME`. */
  readonly home = join(this.#root, 'home');
  /** `HOME`, where clients keep their settings. */
  readonly userHome = join(this.#root, 'user');
  url = '';
  /** What it has written to standard error. */
  log = '';
  /** `SIGIL_LOCAL_SERVERS`, for its next start. */
  localServers = '';
  #child: ChildProcess | undefined;

  /** `settings` is YAML, as it would stand below `sigil:`. */
  constructor(settings = '') {
    mkdirSync(this.home);
    mkdirSync(this.userHome);
    const lines = ['listen: 127.0.0.1:0', ...settings.split('\n')].filter((line) => line.trim());
    this.config = `sigil:\n${lines.map((line) => `  ${line}\n`).join('')}`;
  }

  get config(): string {
    return readFileSync(join(this.home, 'config.yaml'), 'utf8');
  }

  set config(text: string) {
    writeFileSync(join(this.home, 'config.yaml'), text);
  }

  get ownerToken(): string {
    return readFileSync(join(this.home, 'owner.token'), 'utf8').trim();
  }

  /** Nothing of the real user's is within its reach: no settings folder, keychain or proxy. */
  get env(): NodeJS.ProcessEnv {
    return {
      PATH: process.env.PATH,
      HOME: this.userHome,
      SIGIL_USER_HOME: this.userHome,
      SIGIL_HOME: this.home,
      SIGIL_SECRET_STORE: 'file',
      SIGIL_LOCAL_SERVERS: this.localServers,
    };
  }

  /** After a `stop`, it comes back on the same port. */
  async start(): Promise<void> {
    const args = this.url ? ['serve', '--listen', new URL(this.url).host] : ['serve'];
    const child = spawn(PROGRAM, args, { env: this.env, stdio: ['ignore', 'pipe', 'pipe'] });
    this.#child = child;
    child.stderr.on('data', (data: Buffer) => (this.log += data.toString()));
    this.url = await new Promise((ready, fail) => {
      createInterface(child.stdout).once('line', (line) => ready(line.replace('listening on ', '')));
      child.once('error', fail);
      child.once('close', () => fail(new Error(`${PROGRAM} ended before it was ready:\n${this.log}`)));
    });
  }

  /** As a crash would. */
  async stop(): Promise<void> {
    const child = this.#child;
    if (child?.exitCode !== null || child.signalCode !== null) return;
    child.kill('SIGKILL');
    await once(child, 'exit');
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });
  }

  /** A request over the port. */
  ask(path: string, { method, body, token, headers }: Asking = {}): Promise<Response> {
    return fetch(this.url + path, {
      method: method ?? (body === undefined ? 'GET' : 'POST'),
      headers: {
        authorization: `Bearer ${token ?? this.ownerToken}`,
        'content-type': 'application/json',
        ...headers,
      },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  }

  /** The same, for an answer that has to be a success. */
  async json<Answer = unknown>(path: string, asking?: Asking): Promise<Answer> {
    const response = await this.ask(path, asking);
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  async deploy(body: object): Promise<void> {
    await this.json('/_api/deploy', { body });
  }

  /** Deploys this many trivial capabilities, a few at a time. */
  async deployMany(count: number, name: (index: number) => string): Promise<void> {
    const indexes = Array(count).keys();
    const work = async () => {
      for (const index of indexes) await this.deploy({ name: name(index), execute: 'return 0' });
    };
    await Promise.all([work(), work(), work(), work()]);
  }

  /** Makes an agent's database `DB`, as its code would, and runs this SQL in it. */
  async fillDatabase(agent: string, sql: string): Promise<void> {
    const execute = 'await env.DB.prepare(input.sql).run()';
    await this.deploy({ agent, name: 'sql', bindings: ['D1:DB'], execute });
    const response = await this.ask(`/run/${agent}--sql`, { body: { sql } });
    if (!response.ok) throw new Error(await response.text());
  }

  /** Calls a capability, reads its answer to the end, and gives the status. */
  async run(name: string, asking?: Asking): Promise<number> {
    const response = await this.ask(`/run/${name}`, asking);
    await response.arrayBuffer();
    return response.status;
  }

  /** Gives the new agent's token. */
  async addAgent(name: string): Promise<string> {
    return (await this.json<{ token: string }>('/_api/agents', { body: { name } })).token;
  }

  /** The link that `sigil open` opens. It signs in once. */
  async link(): Promise<string> {
    return (await this.json<{ url: string }>('/_api/sign-in/link', { method: 'POST' })).url;
  }
}
