import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { eventually } from './processes';

interface Asking {
  /** POST if there is a body, else GET. */
  method?: string;
  body?: unknown;
  /** The owner's, unless given. */
  token?: string;
}

/** A SIGIL_HOME for one test, and the port of whatever runs in it. */
export class Home {
  readonly path = mkdtempSync(join(tmpdir(), 'sigil-window-'));

  constructor(listen = '127.0.0.1:0') {
    this.config = `sigil:\n  listen: ${listen}\n`;
    onTestFinished(() => rmSync(this.path, { recursive: true, force: true }));
  }

  get config(): string {
    return this.#read('config.yaml');
  }

  set config(text: string) {
    writeFileSync(join(this.path, 'config.yaml'), text);
  }

  get ownerToken(): string {
    return this.#read('owner.token').trim();
  }

  /** Keeps the app to this home and to the test's own display. It is given no D-Bus, and has to cope. */
  get env(): NodeJS.ProcessEnv {
    return {
      ...process.env,
      SIGIL_HOME: this.path,
      SIGIL_SECRET_STORE: 'file',
      XDG_CACHE_HOME: join(this.path, 'xdg'),
      XDG_DATA_HOME: join(this.path, 'xdg'),
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(this.path, 'no-bus')}`,
      GDK_BACKEND: 'x11',
      WAYLAND_DISPLAY: undefined,
    };
  }

  /** Waits until something answers for this home. */
  url(): Promise<string> {
    return eventually(async () => {
      const { url } = JSON.parse(this.#read('instance.json')) as { url: string };
      await (await fetch(`${url}/_health`)).json();
      return url;
    });
  }

  /** A request over the port. */
  async ask(path: string, { method, body, token }: Asking = {}): Promise<Response> {
    return fetch((await this.url()) + path, {
      method: method ?? (body === undefined ? 'GET' : 'POST'),
      headers: {
        authorization: `Bearer ${token ?? this.ownerToken}`,
        'content-type': 'application/json',
      },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  }

  async json(path: string, asking?: Asking): Promise<unknown> {
    const response = await this.ask(path, asking);
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  }

  deploy(body: object): Promise<unknown> {
    return this.json('/_api/deploy', { body });
  }

  #read(name: string): string {
    return readFileSync(join(this.path, name), 'utf8');
  }
}
