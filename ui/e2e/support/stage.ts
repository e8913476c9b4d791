/** Makes a console look lived in, for screenshots. All of it is real: deploys, calls, and servers on loopback. */

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelServer } from './models';
import type { Sigil } from './sigil';

export const SETTINGS = 'local: { slots: 12 }\nbreaker: { open_for: 5m }\nagents: { deploy_cooldown: 0s }';

const AGENTS = ['claude-code', 'codex', 'cursor'];

/** The first are called the most. */
const TOOLS: [name: string, description: string, more?: object][] = [
  ['repo-search', 'Finds a symbol in the indexed repositories', { type: 'persistent', public: true }],
  ['translate', 'Translates a text, and keeps its Markdown', { type: 'persistent', cache: { ttl: 2 } }],
  ['slugify', 'Makes a URL slug of a title', { public: true }],
  ['weather', 'The forecast for a city, day by day'],
  ['jwt-decode', 'Shows the header and claims of a token'],
  ['unit-convert', 'Converts between metric and imperial units'],
  ['regex-probe', 'Tries a pattern on sample lines', { type: 'ephemeral' }],
  ['changelog', 'Groups commit subjects into release notes', { requires: ['translate'] }],
  ['cron-next', 'The next five times of a cron expression'],
  ['csv-to-json', 'Reads CSV with a header row', { type: 'ephemeral' }],
  ['colour-contrast', 'The WCAG ratio of two colours'],
  ['notes', 'Keeps notes between sessions', { type: 'persistent', bindings: ['KV:NOTES'] }],
  ['semver-range', 'Whether a version is within a range'],
  ['link-check', 'Lists the links of a page that are dead'],
  ['sql-format', 'Lays out a query for reading'],
  [
    'release',
    'Drafts a release from the changelog',
    { agent: 'codex', requires: ['changelog', 'cursor--slugify'] },
  ],
];

const WEATHER = {
  name: 'weather',
  agent: 'claude-code',
  description: 'The forecast for a city, day by day',
  tags: ['forecast', 'travel'],
  examples: [{ city: 'Oslo', days: 2 }],
  schema: {
    type: 'object',
    properties: {
      city: { type: 'string', description: 'As in Oslo, or Paris, Texas', default: 'Oslo' },
      days: { type: 'integer', minimum: 1, maximum: 7, default: 1 },
      unit: { enum: ['celsius', 'fahrenheit'], default: 'celsius' },
    },
  },
};

const forecast = (high: string) => `console.log('forecast for', input.city);
const days = Array.from({ length: input.days }, (_, day) => ({
  day: day + 1,
  high: ${high},
}));
return { city: input.city, days };`;

export class Stage {
  readonly #sigil: Sigil;
  readonly #tokens = new Map<string, string>();
  readonly #tools: { name: string; agent: string }[] = [];
  #gpu: ModelServer | undefined;
  #seed = 7;

  constructor(sigil: Sigil) {
    this.#sigil = sigil;
  }

  async furnish(modelServer: () => Promise<ModelServer>): Promise<void> {
    const sigil = this.#sigil;
    for (const folder of ['.cursor', '.codex']) mkdirSync(join(sigil.userHome, folder));
    for (const agent of AGENTS) this.#tokens.set(agent, await sigil.addAgent(agent));
    for (const [index, [name, description, more]] of TOOLS.entries()) {
      const execute = `if (input.fail) throw new Error('The index is locked');
await env.NOTES?.put('todo/' + Date.now(), JSON.stringify({ text: 'Renew the certificate' }));
await new Promise((done) => setTimeout(done, Math.random() * ${2 + index * 3}));
return { ok: true };`;
      const tool = { name, agent: AGENTS[index % AGENTS.length] ?? '', description, execute, ...more };
      await sigil.deploy(tool);
      this.#tools.push(tool);
    }
    await sigil.deploy({ ...WEATHER, execute: forecast('11 + day') });
    await sigil.deploy({
      ...WEATHER,
      execute: forecast("input.unit === 'celsius' ? 11 + day : 52 + 2 * day"),
    });

    for (let note = 0; note < 5; note++) await sigil.run('cursor--notes');

    this.#gpu = await modelServer();
    await sigil.json('/_api/upstreams', { body: { name: 'gpu', url: this.#gpu.url } });
    for (const name of ['ollama', 'hosted'])
      await sigil.json('/_api/upstreams', { body: { name, url: (await modelServer()).url } });
  }

  /** Calls come in waves for this long, so that the charts have something to show. */
  async work(seconds: number): Promise<void> {
    for (let second = 0; second < seconds; second++) {
      const calls = 2 + Math.round(5 * this.#random() * (1.2 + Math.sin(second / 23)));
      await Promise.all([sleep(1000), this.#chat(), ...Array.from({ length: calls }, () => this.#call())]);
    }
  }

  /** Opens an upstream's breaker and a capability's, and leaves a grant waiting. */
  async breakThings(): Promise<void> {
    if (this.#gpu) this.#gpu.broken = true;
    for (let call = 0; call < 5; call++) {
      await this.#chat();
      await this.#sigil.run('link-check?fail=1', { token: this.#tokens.get('codex') });
    }
    const asking = {
      name: 'open-issue',
      description: 'Files an issue in the tracker',
      bindings: ['SECRET:TRACKER_TOKEN@tracker.example'],
    };
    await this.#sigil.deploy({ ...asking, agent: 'cursor', execute: 'return env.TRACKER_TOKEN.length' });
  }

  async #call(): Promise<void> {
    const common = this.#random() < 0.985;
    const tool = this.#tools[Math.floor(this.#random() ** 2 * (common ? 9 : this.#tools.length))];
    if (tool) await this.#sigil.run(tool.name, { token: this.#tokens.get(tool.agent) });
  }

  async #chat(): Promise<void> {
    const body = { model: 'large', messages: [{ role: 'user', content: 'Hi' }] };
    await (await this.#sigil.ask('/v1/chat/completions', { body, token: this.#tokens.get('codex') })).text();
  }

  #random(): number {
    return (this.#seed = (this.#seed * 48_271) % 0x7fff_ffff) / 0x7fff_ffff;
  }
}
