import { visible } from './visible';

/** For what changes without an event. It runs while the component that asked lives and the page can be seen. */
export function every(ms: number, run: () => void): void {
  $effect(() => {
    if (!visible()) return;
    const timer = setInterval(run, ms);
    return () => clearInterval(timer);
  });
}
