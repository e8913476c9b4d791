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

  /** Nothing answers there unless the test starts a `Desktop`. */
  get bus(): string {
    return `unix:path=${join(this.path, 'bus')}`;
  }

  /** Keeps the app to this home, and to the test's own display and session bus. */
  get env(): NodeJS.ProcessEnv {
    return {
      ...process.env,
      HOME: this.path,
      SIGIL_HOME: this.path,
      SIGIL_USER_HOME: this.path,
      SIGIL_SECRET_STORE: 'file',
      XDG_CACHE_HOME: join(this.path, 'xdg'),
      XDG_CONFIG_HOME: undefined,
      XDG_DATA_HOME: join(this.path, 'xdg'),
      XDG_RUNTIME_DIR: this.path,
      DBUS_SESSION_BUS_ADDRESS: this.bus,
      // The webview makes a language of it that `Intl` refuses.
      LC_ALL: 'C.UTF-8',
      GDK_BACKEND: 'x11',
      // The virtual display has no GPU, and to imitate one is slower than to do without.
      WEBKIT_DISABLE_COMPOSITING_MODE: '1',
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
