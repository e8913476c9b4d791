<script lang="ts">
  import { asking } from '#lib/confirm.svelte';
  import Button from './Button.svelte';
  import Dialog from './Dialog.svelte';

  const answer = (yes: boolean) => () => asking.open?.answer(yes);
</script>

{#if asking.open}
  <Dialog title={asking.open.title} oncancel={answer(false)} onsubmit={answer(true)}>
    <p class="muted">{asking.open.consequence}</p>
    {#snippet actions()}
      <Button onclick={answer(false)}>Cancel</Button>
      <Button variant="danger" submit>{asking.open?.verb}</Button>
    {/snippet}
  </Dialog>
{/if}
