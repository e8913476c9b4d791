import { createSubscriber } from 'svelte/reactivity';

const subscribe = createSubscriber((update) => {
  const timer = setInterval(() => {
    if (!document.hidden) update();
  }, 1000);
  return () => clearInterval(timer);
});

/** The time, as state that changes each second. The timer runs only while something shows it. */
export function now(): number {
  subscribe();
  return Date.now();
}
