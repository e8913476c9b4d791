import { createSubscriber } from 'svelte/reactivity';
import { visible } from './visible';

const subscribe = createSubscriber((update) => {
  const timer = setInterval(update, 1000);
  return () => clearInterval(timer);
});

/** The time, as state that changes each second. The timer runs only while someone can see it. */
export function now(): number {
  if (visible()) subscribe();
  return Date.now();
}
