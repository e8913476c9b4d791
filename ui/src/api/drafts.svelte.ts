/**
 * What the owner has typed and not yet sent. It outlasts a visit to another screen, a reload, and the closing of
 * the desktop window. It is stored in the clear, so a field for a secret or a key never uses it.
 */

import { untrack } from 'svelte';
import { Shelf } from '#lib/shelf';
import { warnOnUnload } from '#lib/unsaved.svelte';
import { desktop } from './desktop';

/** Tabs would overwrite each other's drafts, and another home may have the port tomorrow. */
const shelf = new Shelf(desktop ? localStorage : sessionStorage);
shelf.tidy(Date.now());

/** What `keep` last stored under `key`. */
export function recall(key: string): unknown {
  return shelf.get(key).value;
}

/** What follows `prefix` in each stored key that starts with it. */
export function keptUnder(prefix: string): string[] {
  return shelf.keys().flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []));
}

/**
 * From now on stores what `read` gives, and nothing while that is undefined. Call it once for a key.
 * It gives a function that tells whether the draft fits in the storage. A `lasting` one never leaves by age.
 */
export function keep(key: string, read: () => unknown, { lasting = false } = {}): () => boolean {
  let fits = $state(true);
  $effect.root(() => {
    $effect(() => {
      const value = read();
      if (value === undefined) shelf.drop(key);
      fits = value === undefined || shelf.put(key, { value, at: Date.now(), lasting });
    });
    warnOnUnload(() => !fits);
  });
  return () => fits;
}

/** The fields of one form. */
export class Kept<Fields extends object> {
  value: Fields;
  #initial: Fields;

  constructor(key: string, initial: Fields) {
    this.#initial = $state.raw(initial);
    this.value = $state({ ...structuredClone(initial), ...(recall(key) as Partial<Fields> | undefined) });
    keep(key, () => (this.edited ? this.value : undefined));
  }

  get edited(): boolean {
    return JSON.stringify(this.value) !== JSON.stringify(this.#initial);
  }

  /** Drops what was typed, once it is saved or given up. */
  reset(initial: Fields = this.#initial): void {
    this.#initial = initial;
    this.value = structuredClone(initial);
  }
}

const forms: Record<string, unknown> = {};

/** The form that is known by `key`. It starts from `initial`, a plain object, unless something was typed in it. */
export function kept<Fields extends object>(key: string, initial: Fields): Kept<Fields> {
  return untrack(() => {
    const known = forms[key] as Kept<Fields> | undefined;
    if (known && !known.edited) known.reset(initial);
    return known ?? (forms[key] = new Kept<Fields>(key, initial));
  });
}

/** Drops what was typed in each form whose key starts with `prefix`. */
export function forget(prefix: string): void {
  for (const rest of keptUnder(prefix)) shelf.drop(prefix + rest);
  for (const [key, form] of Object.entries(forms)) if (key.startsWith(prefix)) (form as Kept<object>).reset();
}
