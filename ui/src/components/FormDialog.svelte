<!-- @component A dialog that makes one change, and stays open to say why if it fails. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { Action } from '#api';
  import Button from './Button.svelte';
  import Dialog from './Dialog.svelte';
  import FailureNotice from './FailureNotice.svelte';

  interface Props {
    title: string;
    verb: string;
    work: () => Promise<unknown>;
    onclose: () => void;
    children: Snippet;
  }

  const { title, verb, work, onclose, children }: Props = $props();
  const action = new Action();

  async function submit() {
    await work();
    onclose();
  }
</script>

<Dialog {title} oncancel={onclose} onsubmit={() => action.run(submit)}>
  {@render children()}
  <FailureNotice failure={action.failure} />
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button variant="primary" submit busy={action.busy}>{verb}</Button>
  {/snippet}
</Dialog>
