import { act, api } from '#api';
import { toasts } from '#lib/toasts.svelte';

/** `target` is `mcp:SERVER` for all its copies, or the name of one copy. */
export const stop = (target: string) =>
  act(async () => {
    const { changed } = await api.evict(target);
    const name = target.replace(/^mcp:/, '');
    toasts.success(
      changed ? `Stopped ${name}. Its next call starts it.` : `Nothing changed: ${name} was not running.`,
    );
  });
