import { on } from 'svelte/events';

/** While `isUnsaved`, the browser asks before the page is reloaded or closed. It lasts as long as an effect does. */
export function warnOnUnload(isUnsaved: () => boolean): void {
  $effect(() => {
    if (isUnsaved()) return on(window, 'beforeunload', (event) => event.preventDefault());
  });
}
