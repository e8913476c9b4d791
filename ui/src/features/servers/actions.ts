import { act, api } from '#api';
import { toasts } from '#lib/toasts.svelte';

/** `target` is `mcp:SERVER` for all its copies, or the name of one copy. */
export const stop = (target: string) =>
  act(async () => {
    await api.evict(target);
    toasts.success(`Stopped ${target.replace(/^mcp:/, '')}. Its next call starts it.`);
  });
