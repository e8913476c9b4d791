// `POST /_double/{command}`: how a test sets the scene and looks at the result.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { json as readJson } from 'node:stream/consumers';

import { z } from 'zod';

import type { Scripts } from './account.ts';
import { firing } from './api/schedules.ts';
import { Metadata, newUpload } from './api/upload.ts';
import type { Double } from './double.ts';
import { json, send } from './http.ts';
import { Hold, Injection, Selector } from './interference.ts';
import { Settings } from './settings.ts';

export const CONTROL_PREFIX = '/_double/';

const Named = z.object({ name: z.string() });

function holdOf({ interference }: Double, body: unknown): Hold {
  const hold = interference.holds[z.object({ id: z.int() }).parse(body).id];
  if (!hold) throw new Error('There is no such hold.');
  return hold;
}

const COMMANDS: Record<string, ((double: Double, body: unknown) => unknown) | undefined> = {
  set({ account, interference }, body) {
    const changes = z.record(z.string(), z.unknown()).parse(body);
    account.settings = Settings.parse({ ...account.settings, ...changes });
    if ('chaos' in changes) interference.setChaos(account.settings.chaos);
    if ('rate_limit' in changes) account.recentCalls = [];
  },
  add_foreign({ account }, body) {
    const { name, tags } = Named.extend({ tags: z.array(z.string()).default([]) }).parse(body);
    const code = `export default { fetch: () => new Response(${JSON.stringify(`foreign ${name}`)}) };`;
    const upload = newUpload(Metadata.parse({ main_module: 'worker.js', tags }), { 'worker.js': code });
    account.scripts.delete(name);
    const script = account.put(account.scripts, name, upload);
    Object.assign(script, { foreign: true, enabled: true, lag: { requests: 0, until: 0 } });
  },
  delete_script({ account }, body) {
    const { name } = Named.parse(body);
    const places = [account.scripts, ...account.namespaces.values()];
    if (!places.some((scripts) => scripts.delete(name))) throw new Error(`There is no script ${name}.`);
  },
  serve_old({ account }, body) {
    const { name, times } = Named.extend({ times: z.int().nonnegative() }).parse(body);
    const script = account.allScripts().find((it) => it.name === name);
    if (!script?.previous) throw new Error(`${name} has no earlier version.`);
    script.lag.requests = times;
  },
  /** The double has no clock of its own. Gives how each Cron Trigger of that minute ended. */
  async tick({ account, runner }, body) {
    const time = Date.parse(z.object({ time: z.iso.datetime() }).parse(body).time);
    const outcomes = [];
    for (const script of account.scripts.values()) {
      for (const cron of firing(script, time)) outcomes.push(await runner.trigger(script.upload, cron, time));
    }
    return outcomes;
  },
  inject: ({ interference }, body) => interference.injections.push(Injection.parse(body)),
  hold: ({ interference }, body) => ({ id: interference.holds.push(new Hold(Selector.parse(body))) - 1 }),
  reached: (double, body) => holdOf(double, body).reached(),
  release(double, body) {
    holdOf(double, body).end(true);
  },
  discard(double, body) {
    holdOf(double, body).end(false);
  },
  state: ({ account, interference }) => ({
    scripts: describe(account.scripts),
    namespaces: [...account.namespaces].map(([name, scripts]) => ({ name, scripts: describe(scripts) })),
    kv: [...account.stores.values()].map(({ id, title, entries }) => ({
      id,
      title,
      keys: [...entries.keys()],
    })),
    peak_scripts: account.peakScripts,
    quota_refusals: account.quotaRefusals,
    foreign_touched: [...account.foreignTouched],
    loader_ids: [...account.loaderIds],
    api_calls: account.apiCalls,
    faults: interference.faults,
    log: account.log,
  }),
};

function describe(scripts: Scripts) {
  const sorted = [...scripts.values()].sort((first, second) => (first.name < second.name ? -1 : 1));
  return sorted.map(
    ({ name, foreign, enabled, crons, uploads, upload: { tags, etag, bindings, modules } }) => ({
      name,
      tags,
      foreign,
      enabled,
      crons,
      uploads,
      etag,
      bindings,
      modules: Object.keys(modules),
    }),
  );
}

export async function serveControl(
  double: Double,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const name = request.url?.slice(CONTROL_PREFIX.length) ?? '';
  try {
    const command = COMMANDS[name];
    if (!command) throw new Error(`There is no command ${name}.`);
    send(response, json(200, (await command(double, await readJson(request))) ?? null));
  } catch (error) {
    send(
      response,
      json(400, { error: error instanceof z.ZodError ? z.prettifyError(error) : String(error) }),
    );
  }
}
