import { on } from 'svelte/events';
import { createSubscriber } from 'svelte/reactivity';

const subscribe = createSubscriber((update) => on(document, 'visibilitychange', update));

/** Whether the page can be seen, as state. */
export function visible(): boolean {
  subscribe();
  return !document.hidden;
}
