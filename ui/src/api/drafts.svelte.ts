/**
 * What the owner has typed and not yet sent. It outlasts a visit to another screen, a reload, and the closing of
 * the desktop window. It is stored in the clear, so a field for a secret or a key never uses it.
 */

import { untrack } from 'svelte';
import { warnOnUnload } from '#lib/unsaved.svelte';
import { desktop } from './desktop';

/** Tabs would overwrite each other's drafts, and another home may have the port tomorrow. */
const storage = desktop ? localStorage : sessionStorage;
const PREFIX = 'sigil.draft.';

/** What `keep` last stored under `key`. */
export function recall(key: string): unknown {
  return JSON.parse(storage.getItem(PREFIX + key) ?? 'null') ?? undefined;
}

/** From now on stores what `read` gives, and nothing while that is undefined. Call it once for a key. */
export function keep(key: string, read: () => unknown): void {
  $effect.root(() => {
    let stored = $state(true);
    $effect(() => void (stored = store(PREFIX + key, read())));
    warnOnUnload(() => !stored);
  });
}

function store(key: string, value: unknown): boolean {
  storage.removeItem(key);
  try {
    if (value !== undefined) storage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    // It is larger than the storage.
    return false;
  }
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
