import { untrack } from 'svelte';
import { Action, api, desktop, keep, recall, type Deployed } from '#api';
import { warnOnUnload } from '#lib/unsaved.svelte';
import { deployNew } from '../../../features/capabilities/actions';
import { fromRequest, toRequest, type Draft } from '../../../features/capabilities/draft';
import { changedParts, rebase } from '../../../features/capabilities/rebase';

const differ = (one: Draft, other: Draft) => changedParts(one, other).length > 0;

/** What an edit starts from. */
export interface Origin {
  draft: Draft;
  /** The version that `draft` shows. */
  version: number;
  /** The capability's latest version then, which a refused one may be. 0 if there was no such capability. */
  base: number;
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
  readonly #isNew: boolean;

  /** `name` is absent for a new capability. */
  constructor(name?: string) {
    const key = `capability/${name ?? ''}`;
    const kept = recall(key) as { draft: Draft; origin: Origin } | undefined;
    this.origin = $state.raw(kept?.origin ?? blank());
    this.draft = $state({ ...fromRequest({}), ...kept?.draft });
    this.#isNew = name === undefined;
    keep(key, () => (this.edited ? { draft: this.draft, origin: this.origin } : undefined));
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
    return typeof latest === 'object' && latest.base !== this.origin.base ? latest : undefined;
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
      const request = toRequest(sent);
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

export const newCapability = new EditSession();

const edits: Partial<Record<string, EditSession>> = {};

/** The edit of an existing capability, by its full name. */
export function editOf(name: string): EditSession {
  return (edits[name] ??= untrack(() => new EditSession(name)));
}
