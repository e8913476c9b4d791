/** How the key that starts a shortcut is written here. */
export const MOD = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl';

/** A `keydown` handler for Ctrl, or ⌘, with `key`. It sleeps while a dialog has the owner's attention. */
export function shortcut(key: string, run: () => unknown): (event: KeyboardEvent) => void {
  return (event) => {
    if (event.key !== key || !(event.ctrlKey || event.metaKey) || document.querySelector('dialog[open]'))
      return;
    event.preventDefault();
    event.stopPropagation();
    run();
  };
}
