/** A browser drops the focus to the top of the page when its holder goes. Here it stays near. */

const ROWS = 'li, tr, form, label, [role="group"]';

const canHold = (element: Element) => element.isConnected && !element.matches(':disabled');

/**
 * Notes where the focus is, and gives the way back: to that element, or else to the row that has taken its row's
 * place, or to what held both. It is never another button, which a second Enter would press.
 */
export function markFocus(): () => void {
  const start = document.activeElement;
  const trail: { parent: HTMLElement; neighbours: (Element | null)[] }[] = [];
  for (let node = start; node?.parentElement && node !== document.body; node = node.parentElement)
    trail.push({
      parent: node.parentElement,
      neighbours: [node.nextElementSibling, node.previousElementSibling],
    });

  return () => {
    if (start instanceof HTMLElement && canHold(start)) return start.focus();
    const left = trail.find(({ parent }) => parent.isConnected);
    if (!left || left.parent === document.body) return;
    const row = left.neighbours.find((other) => other?.isConnected && other.matches(ROWS));
    lendFocus(
      left.parent.closest<HTMLElement>('[role="grid"]') ?? (row instanceof HTMLElement ? row : left.parent),
    );
  };
}

function lendFocus(element: HTMLElement): void {
  if (!element.hasAttribute('tabindex')) {
    element.tabIndex = -1;
    // Not `focusout`, which also comes from a disabled button inside it, before the focus has arrived.
    element.addEventListener('blur', () => document.hasFocus() && element.removeAttribute('tabindex'), {
      once: true,
    });
  }
  element.focus({ preventScroll: true });
}

/** Watches over the focus on every screen. */
export function keepFocusNear(): void {
  let held: { element: Element; restore: () => void } | undefined;

  addEventListener('focusin', ({ target }) => {
    if (target instanceof Element) held = { element: target, restore: markFocus() };
  });
  // A click on nothing gives the focus up on purpose.
  addEventListener('pointerdown', ({ target }) => {
    if (target instanceof Node && !held?.element.contains(target)) held = undefined;
  });

  new MutationObserver(() => {
    if (!held || canHold(held.element)) return;
    const { element, restore } = held;
    held = undefined;
    if (document.activeElement === document.body || document.activeElement === element) restore();
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ['disabled'] });
}
