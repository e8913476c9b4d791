import { getContext, setContext } from 'svelte';

const KEY = Symbol('dialog');

/** Tells the buttons of a dialog whether it is doing work that cannot be stopped. */
export const provideLock = (isLocked: () => boolean) => setContext(KEY, isLocked);

export const useLock = () => getContext<(() => boolean) | undefined>(KEY) ?? (() => false);
