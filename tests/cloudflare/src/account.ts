// The one account that the double holds.

import { createHash } from 'node:crypto';

import type { Upload } from './api/upload.ts';
import { Settings, type Step } from './settings.ts';

export const ACCOUNT = { id: '0123456789abcdef0123456789abcdef', name: 'Example account', type: 'standard' };

export interface Script {
  name: string;
  upload: Upload;
  /** What the edge may still serve. */
  previous?: Upload;
  foreign: boolean;
  enabled: boolean;
  uploads: number;
  /** Its Cron Triggers. */
  crons: string[];
  createdOn: string;
  modifiedOn: string;
  /** Requests that will not see the latest change yet, and until when none does. */
  lag: { requests: number; until: number };
  /** Calls to which the rest of the API will deny that it exists. */
  apiLag: number;
}

export type Scripts = Map<string, Script>;

export interface Entry {
  value: Buffer;
  metadata?: string;
  expiration?: number;
}

export interface Store {
  id: string;
  title: string;
  entries: Map<string, Entry>;
}

const LOG_LENGTH = 20_000;

export class Account {
  settings = Settings.parse({});
  readonly scripts: Scripts = new Map();
  readonly namespaces = new Map<string, Scripts>();
  readonly stores = new Map<string, Store>();
  /** When each call of the last five minutes came. */
  recentCalls: number[] = [];

  peakScripts = 0;
  quotaRefusals = 0;
  apiCalls = 0;
  readonly foreignTouched = new Set<string>();
  readonly loaderIds = new Set<string>();
  readonly log: { step: Step; script: string | null; status: number | null }[] = [];

  get quota(): number {
    return this.settings.quota ?? (this.settings.plan === 'free' ? 100 : 500);
  }

  allScripts(): Script[] {
    return [this.scripts, ...this.namespaces.values()].flatMap((scripts) => [...scripts.values()]);
  }

  /** Creates or replaces. The secrets of the upload before stay, unless this one binds their names. */
  put(scripts: Scripts, name: string, upload: Upload): Script {
    const [before, now] = [scripts.get(name), new Date().toISOString()];
    if (before?.foreign) this.foreignTouched.add(name);
    const kept = (before?.upload.bindings ?? []).filter(
      (old) => old.type === 'secret_text' && upload.bindings.every((binding) => binding.name !== old.name),
    );
    const script: Script = {
      foreign: false,
      enabled: false,
      crons: [],
      createdOn: now,
      apiLag: this.settings.api_lag,
      ...before,
      name,
      upload: { ...upload, bindings: [...upload.bindings, ...kept] },
      previous: before?.upload,
      uploads: (before?.uploads ?? 0) + 1,
      modifiedOn: now,
      // A first upload to a namespace is ready when it is answered.
      lag: before || scripts === this.scripts ? this.newLag() : { requests: 0, until: 0 },
    };
    scripts.set(name, script);
    this.peakScripts = Math.max(this.peakScripts, this.scripts.size);
    return script;
  }

  remove(scripts: Scripts, script: Script): void {
    if (script.foreign) this.foreignTouched.add(script.name);
    scripts.delete(script.name);
  }

  newLag(): Script['lag'] {
    return { requests: this.settings.propagation, until: Date.now() + this.settings.propagation_ms };
  }

  /** What the edge runs for one request: nothing, while a new script is still on its way. */
  serving(script: Script): Upload | undefined {
    if (script.lag.requests === 0 && Date.now() >= script.lag.until) return script.upload;
    script.lag.requests = Math.max(0, script.lag.requests - 1);
    return script.previous;
  }

  record(step: Step, script: string | undefined, status: number | null): void {
    if (this.log.push({ step, script: script ?? null, status }) > LOG_LENGTH) this.log.shift();
  }
}

/** An id in Cloudflare's shape, the same on every run. */
export function idFor(seed: string): string {
  return createHash('sha256').update(seed).digest('hex').slice(0, 32);
}
