import type { ConfigView } from '#api';
import { merge } from '#lib/merge';
import { warnOnUnload } from '#lib/unsaved.svelte';

type File = Pick<ConfigView, 'text' | 'revision'>;

/** The owner's edit of the configuration, beside a file that others may write to meanwhile. */
export class ConfigDraft {
  text = $state('');
  /** The file that the edit began from. */
  #base = $state.raw<File>();
  #newest = $state.raw<File>();

  get edited(): boolean {
    return this.#base !== undefined && this.text !== this.#base.text;
  }

  /** The file has changed under an edit, so saving would lose someone's work. */
  get conflicts(): boolean {
    return this.edited && this.#newest?.revision !== this.#base?.revision;
  }

  /** In a conflict, the newer file with the edit made in it, unless both changed the same lines. */
  get merged(): string | undefined {
    if (!this.conflicts || !this.#base || !this.#newest) return undefined;
    return merge(this.#base.text, this.text, this.#newest.text);
  }

  /** What a save quotes, so that the runtime refuses it if there is a file that the owner has not seen. */
  get revision(): string {
    return this.#base?.revision ?? '';
  }

  /** Takes note of the file as it is now, and follows it unless that would lose an edit. */
  see(file: File): void {
    this.#newest = file;
    if (!this.edited || this.text === file.text) this.discard();
  }

  /** A save has made `file`. Whatever was typed while it was under way is kept. */
  saved(file: File): void {
    this.#base = this.#newest = file;
  }

  discard(): void {
    this.#base = this.#newest;
    this.text = this.#newest?.text ?? '';
  }

  /** Goes on from `merged`. */
  keepBoth(): void {
    const text = this.merged;
    if (text === undefined) return;
    this.#base = this.#newest;
    this.text = text;
  }

  /** Lets the next save replace the newer file. */
  overrule(): void {
    this.#base = this.#newest;
  }
}

/** Outlasts a visit to another screen. It may hold keys, so it is not stored, and a reload asks first. */
export const draft = new ConfigDraft();
$effect.root(() => warnOnUnload(() => draft.edited));
