import { untrack } from 'svelte';
import { toasts } from '#lib/toasts.svelte';
import { connection } from './connection.svelte';
import { Failure } from './failure';
import { offerOf } from './remedies';

/** A change that a form makes: whether it is under way, and why it last failed. */
export class Action {
  busy = $state(false);
  failure = $state.raw<Failure>();

  async run(work: () => Promise<unknown>): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    this.failure = undefined;
    untrack(() => toasts.endErrors());
    try {
      await work();
    } catch (thrown) {
      this.failure = Failure.from(thrown);
    } finally {
      this.busy = false;
    }
  }
}

/** A change that a lone button makes. With no form to show it in, a failure is a toast. */
export async function act(work: () => Promise<unknown>): Promise<void> {
  const action = new Action();
  await action.run(work);
  if (action.failure) report(action.failure);
}

/** Tells of a failure that has no form to stand in. One for want of a connection ends when that is back. */
export function report({ message, code, remedy }: Failure): void {
  const end = toasts.error(message, offerOf(remedy));
  if (code) return;
  const stop = connection.listen(({ event }) => {
    if (event !== 'sync') return;
    end();
    stop();
  });
}
