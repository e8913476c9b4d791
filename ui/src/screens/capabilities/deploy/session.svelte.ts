import { SvelteMap } from 'svelte/reactivity';
import { Action, api, type Deployed } from '#api';
import { fromRequest, toRequest, type Draft } from '../../../features/capabilities/draft';

/** The agent is left out, since it is filled in unasked. */
const differ = (one: Draft, other: Draft) =>
  JSON.stringify({ ...one, agent: '' }) !== JSON.stringify({ ...other, agent: '' });

/** A draft, what it was before the owner touched it, and its deploy, which with packages can take minutes. */
export class EditSession {
  draft: Draft;
  /** What the latest deploy was of. The owner can go on typing meanwhile. */
  sent = $state.raw<Draft>();
  readonly action = new Action();
  #original: Draft;

  constructor(start: Draft) {
    this.#original = $state.raw(start);
    this.draft = $state({ ...start });
  }

  get edited(): boolean {
    return differ(this.draft, this.#original);
  }

  /** The editor holds just what was last sent. */
  get isAsSent(): boolean {
    return this.sent !== undefined && !differ(this.draft, this.sent);
  }

  start(draft: Draft): void {
    this.#original = draft;
    this.draft = { ...draft };
    this.action.failure = undefined;
  }

  /** Takes up what is deployed now, unless an edit has begun. */
  follow(deployed: Draft): void {
    if (!this.edited && differ(deployed, this.#original)) this.start(deployed);
  }

  /** Gives nothing if it fails, or one is under way. Afterwards, only what was typed meanwhile counts as edited. */
  async deploy(): Promise<Deployed | undefined> {
    let deployed: Deployed | undefined;
    await this.action.run(async () => {
      const original = this.#original;
      const sent = (this.sent = $state.snapshot(this.draft));
      deployed = await api.deploy(toRequest(sent));
      if (this.#original === original) this.#original = sent;
    });
    return deployed;
  }

  revert(): void {
    this.start(this.#original);
  }
}

/** The new capability. Like the edits, it outlasts a visit to another screen. */
export const newCapability = new EditSession(fromRequest({}));

/** Edits of existing capabilities, by full name. */
export const edits = new SvelteMap<string, EditSession>();
