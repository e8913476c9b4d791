<!--
@component A modal form, open for as long as it is drawn.
While it works, Escape and its other buttons are off, since closing it would not stop the work.
-->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { modal } from '#lib/modal';
  import { holdScreen } from '#lib/router';
  import { warnOnUnload } from '#lib/unsaved.svelte';
  import { provideLock } from './lock';

  interface Props {
    title: string;
    wide?: boolean;
    /** It is working, for another reason than a promise from `onsubmit`. */
    busy?: boolean;
    /** Closing it stops its work, or that work changes nothing. */
    stoppable?: boolean;
    /** Called for Escape. Without it, only the dialog's own buttons lead out. */
    oncancel?: () => void;
    /** While a promise that it returns is pending, the dialog is working. */
    onsubmit: () => unknown;
    actions: Snippet;
    children: Snippet;
  }

  const { title, wide, busy = false, stoppable, oncancel, onsubmit, actions, children }: Props = $props();
  const id = $props.id();

  let pending = $state(false);
  let typedIn = $state(false);
  const locked = $derived((pending || busy) && !stoppable);
  const cancel = $derived(locked ? undefined : oncancel);

  provideLock(() => locked);
  warnOnUnload(() => typedIn || !cancel);
  // A dialog that cannot be cancelled must not go with its screen either.
  $effect(() => (cancel ? undefined : holdScreen()));

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (pending || busy) return;
    const work = onsubmit();
    if (!(work instanceof Promise)) return;
    pending = true;
    await work.finally(() => (pending = false));
  }
</script>

<!-- A browser closes a dialog on a second Escape whatever the page says, so one that must stay opens again. -->
<dialog
  class={{ wide }}
  aria-labelledby={id}
  {@attach modal}
  oncancel={(event) => cancel ?? event.preventDefault()}
  onclose={({ currentTarget }) => (cancel ? cancel() : currentTarget.showModal())}
>
  <form class="stack" onsubmit={submit} oninput={() => (typedIn = true)}>
    <h2 {id}>{title}</h2>
    {@render children()}
    <footer class="row">{@render actions()}</footer>
  </form>
</dialog>

<style>
  dialog {
    --top: 14vh;
    width: 480px;
    max-height: calc(100vh - var(--top) - 16px);
    margin-top: var(--top);
    padding: 20px;
    overflow-wrap: anywhere;
  }

  .wide {
    --top: clamp(16px, 50vh - 270px, 14vh);
    width: 580px;
  }

  h2 {
    font-size: 15px;
  }

  footer {
    justify-content: end;
    /* The buttons stay in sight while a long form scrolls. */
    position: sticky;
    bottom: -20px;
    margin: -4px -20px -20px;
    padding: 10px 20px 20px;
    background: var(--raised);
  }
</style>
