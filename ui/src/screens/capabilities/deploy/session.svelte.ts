import { untrack } from 'svelte';
import { SvelteMap } from 'svelte/reactivity';
import { Action, api, desktop, keep, keptUnder, recall, type Deployed } from '#api';
import { warnOnUnload } from '#lib/unsaved.svelte';
import { deployNew } from '../../../features/capabilities/actions';
import { fromRequest, toRequest, type Draft } from '../../../features/capabilities/draft';
import { changedParts, rebase } from '../../../features/capabilities/rebase';
import { OFF } from '../../../features/capabilities/schedule';

const KEY = 'capability/';

const differ = (one: Draft, other: Draft) => changedParts(one, other).length > 0;

/** What an edit starts from. */
export interface Origin {
  draft: Draft;
  /** The version that `draft` shows. */
  version: number;
  /** The capability's latest version then, which a refused one may be. 0 if there was no such capability. */
  base: number;
  /** When the capability was made. Another that later takes its name counts its versions from 1 again. */
  created?: number;
}

const blank = (draft = fromRequest({})): Origin => ({ draft, version: 0, base: 0 });

/** A draft, what it was before the owner touched it, and its deploy, which with packages can take minutes. */
export class EditSession {
  draft: Draft;
  origin: Origin;
  /** What is deployed now, as far as is known. */
  latest = $state.raw<Origin | 'gone'>();
  /** What the latest deploy was of. The owner can go on typing meanwhile. */
  sent = $state.raw<Draft>();
  readonly action = new Action();
  /** Whether the draft is small enough to be stored. */
  readonly fits: () => boolean;
  readonly #isNew: boolean;

  /** `name` is absent for a new capability. */
  constructor(name?: string) {
    const key = KEY + (name ?? '');
    const kept = recall(key) as { draft: Draft; origin: Origin } | undefined;
    this.origin = $state.raw(kept?.origin ?? blank());
    this.draft = $state({ ...fromRequest({}), ...kept?.draft });
    this.#isNew = name === undefined;
    const read = () => (this.edited ? { draft: this.draft, origin: this.origin } : undefined);
    this.fits = keep(key, read, { lasting: true });
    // A tab's storage ends with it.
    $effect.root(() => warnOnUnload(() => !desktop && this.edited));
  }

  get edited(): boolean {
    return differ(this.draft, this.origin.draft);
  }

  /** The editor holds just what was last sent. */
  get isAsSent(): boolean {
    return this.sent !== undefined && !differ(this.draft, this.sent);
  }

  /** The version that somebody else has deployed since this edit began. */
  get conflict(): Origin | undefined {
    const { latest } = this;
    if (typeof latest !== 'object') return undefined;
    return latest.base !== this.origin.base || this.hasNamesake ? latest : undefined;
  }

  /** The capability that this edit began on is gone, and another has its name. */
  get hasNamesake(): boolean {
    const { latest, origin } = this;
    return typeof latest === 'object' && origin.created !== undefined && latest.created !== origin.created;
  }

  start(draft: Draft): void {
    this.sent = undefined;
    this.#begin(blank(draft));
  }

  /** Takes up what is deployed now, unless that would lose an edit. */
  follow(latest: Origin | 'gone'): void {
    this.latest = latest;
    if (latest === 'gone') return;
    if (!differ(latest.draft, this.origin.draft)) this.origin = latest;
    else if (!this.edited) this.#begin(latest);
    // The answer to a deploy does not say when the capability was made.
    else this.origin = { created: latest.created, ...this.origin };
  }

  /** Puts the owner's changes on top of the newer version. */
  rebase(): void {
    const { conflict } = this;
    if (conflict)
      this.#begin(conflict, rebase(this.origin.draft, $state.snapshot(this.draft), conflict.draft).draft);
  }

  revert(): void {
    this.#begin(this.conflict ?? this.origin);
  }

  /** Gives nothing if it fails, is declined, or one is under way. Afterwards, only what was typed meanwhile counts as edited. */
  async deploy(): Promise<Deployed | undefined> {
    let deployed: Deployed | undefined;
    await this.action.run(async () => {
      const sent = (this.sent = $state.snapshot(this.draft));
      const typed = toRequest(sent);
      // The runtime would keep a schedule that is left out.
      const request = { ...typed, schedule: typed.schedule ?? OFF };
      const { draft, base } = this.origin;
      const isSame = this.latest !== 'gone' && draft.name === sent.name && draft.agent === sent.agent;
      const base_version = isSame ? base : 0;
      deployed = await (this.#isNew
        ? deployNew(request, base_version)
        : api.deploy({ ...request, base_version }));
      if (!deployed || this.sent !== sent) return;
      this.origin = { draft: sent, version: deployed.version, base: deployed.version };
      this.latest = undefined;
    });
    return deployed;
  }

  #begin(origin: Origin, draft = origin.draft): void {
    this.origin = origin;
    this.draft = structuredClone(draft);
    this.action.failure = undefined;
  }
}

/** What has happened to the capability that `session` edits, now that it is `newer`. */
export function headline({ hasNamesake }: EditSession, newer: Origin): string {
  return hasNamesake
    ? 'Another capability has taken this name'
    : `Version ${newer.version} came while you were editing`;
}

export const newCapability = new EditSession();

const edits = new SvelteMap<string, EditSession>();
for (const name of keptUnder(KEY)) if (name) editOf(name);

/** The edit of an existing capability, by its full name. */
export function editOf(name: string): EditSession {
  return untrack(() => {
    const session = edits.get(name) ?? new EditSession(name);
    edits.set(name, session);
    return session;
  });
}

/** The capabilities that have an edit which is not deployed, as state. */
export function editedNames(): string[] {
  return [...edits].flatMap(([name, { edited }]) => (edited ? [name] : [])).sort();
}
