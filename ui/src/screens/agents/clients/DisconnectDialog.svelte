<script lang="ts">
  import { Action, api, Live, type ClientView } from '#api';
  import Button from '#components/Button.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { toasts } from '#lib/toasts.svelte';
  import Patches from '../../../features/clients/Patches.svelte';

  const { target, onclose }: { target: ClientView; onclose: () => void } = $props();

  const plan = new Live(() => api.disconnectPlan(target.client), [api.disconnectPlan]);
  const action = new Action();
  const failure = $derived(plan.failure ?? action.failure);

  async function disconnect() {
    const done = await api.disconnectClient(target.client, { revision: plan.value?.revision });
    toasts.success(`Disconnected. ${done.next_step}`);
    onclose();
  }
</script>

<Dialog title="Disconnect {target.title}?" wide oncancel={onclose} onsubmit={() => action.run(disconnect)}>
  {#if plan.value}
    <Patches change={plan.value} />
    <p class="muted"><Sentence text={plan.value.notes.join(' ')} /></p>
  {/if}
  <FailureNotice {failure} />
  {#snippet actions()}
    <Button onclick={onclose}>Cancel</Button>
    <Button variant="primary" submit disabled={!plan.value} busy={action.busy}>Disconnect</Button>
  {/snippet}
</Dialog>
