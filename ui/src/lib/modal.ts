import { markFocus } from './focus';

/** An attachment that opens a dialog, and gives the focus back when it goes. */
export function modal(dialog: HTMLDialogElement): () => void {
  const restoreFocus = markFocus();
  dialog.showModal();
  return restoreFocus;
}
