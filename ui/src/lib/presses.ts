import { Aim } from './aim';

const CONTROLS = 'a, button, input, select, label, summary, [role="option"], [role="grid"] tr';

const controlOf = ({ target }: Event) =>
  (target instanceof Element ? target.closest(CONTROLS) : null) ?? undefined;

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Makes one gesture one action, on every screen. It drops the second click of a double click, a click on what
 * has just moved under the pointer, and a held Enter. A control with `data-repeats` may be clicked in a run.
 */
export function guardPresses(): void {
  const aim = new Aim<Element>();
  const watching = { capture: true, passive: true };
  let place = '';

  // By its place, since a pointer that jumps, as one does that a program steers, fires no `pointermove` in WebKit.
  function follow({ clientX, clientY }: PointerEvent): void {
    const now = `${clientX},${clientY}`;
    if (now !== place) aim.move();
    place = now;
  }

  addEventListener(
    'pointerover',
    (event) => {
      if (event.pointerType === 'mouse') aim.arrive(controlOf(event), event.timeStamp);
      follow(event);
    },
    watching,
  );
  addEventListener('pointermove', follow, watching);
  addEventListener('scroll', ({ timeStamp }) => aim.scroll(timeStamp), watching);

  addEventListener(
    'click',
    (event) => {
      const control = controlOf(event);
      const repeats = control?.hasAttribute('data-repeats') ?? false;
      if (!aim.click(control, event.detail, repeats, event.timeStamp)) swallow(event);
    },
    true,
  );
  addEventListener(
    'keydown',
    (event) => {
      if (!event.repeat || event.key !== 'Enter') return;
      const isWriting = event.target instanceof Element && event.target.closest('textarea, .cm-editor');
      if (!isWriting || event.ctrlKey || event.metaKey) swallow(event);
    },
    true,
  );
}
