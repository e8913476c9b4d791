<!-- @component A modal form, open for as long as it is drawn. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { modal } from '#lib/modal';

  interface Props {
    title: string;
    wide?: boolean;
    /** Called for Escape. Without it, only the dialog's own buttons lead out. */
    oncancel?: () => void;
    onsubmit: () => unknown;
    actions: Snippet;
    children: Snippet;
  }

  const { title, wide, oncancel, onsubmit, actions, children }: Props = $props();
  const id = $props.id();

  function submit(event: SubmitEvent) {
    event.preventDefault();
    onsubmit();
  }
</script>

<!-- A browser closes a dialog on a second Escape whatever the page says, so one that must stay opens again. -->
<dialog
  class={{ wide }}
  aria-labelledby={id}
  {@attach modal}
  onclose={({ currentTarget }) => (oncancel ? oncancel() : currentTarget.showModal())}
>
  <form class="stack" onsubmit={submit}>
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
