<!-- @component Shows what connecting a client would change, does it, and says what comes next. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { Action, api, Live, type ClientChange } from '#api';
  import Button from '#components/Button.svelte';
  import Checkbox from '#components/Checkbox.svelte';
  import Dialog from '#components/Dialog.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';
  import TextField from '#components/TextField.svelte';
  import LocalServers from '../models/LocalServers.svelte';
  import { choicesOf, requestOf, type Target } from './choices';
  import ConnectedDialog from './ConnectedDialog.svelte';
  import ModelChoices from './ModelChoices.svelte';
  import Patches from './Patches.svelte';

  interface Props {
    target: Target;
    /** Whether its model calls are to come here. By default that stays as it is. */
    models?: boolean;
    onclose: () => void;
  }

  const { target, models, onclose }: Props = $props();

  let choices = $state(untrack(() => choicesOf(target, models)));
  let done = $state.raw<ClientChange>();
  const request = $derived(requestOf(target, choices));
  const planned = new Live(async () => {
    const asked = request;
    return { asked, change: await api.connectPlan(target.client, asked) };
  }, [api.connectPlan]);
  const action = new Action();
  const plan = $derived(planned.value?.change);
  const ready = $derived(!planned.failure && planned.value?.asked === request ? plan : undefined);
  const failure = $derived(planned.failure ?? action.failure);
  const hint = $derived.by(() => {
    if (!plan || planned.failure) return 'Up to 20 lower-case letters, digits and hyphens.';
    return plan.token === 'new_agent'
      ? 'A new agent. What it deploys is its own, unless it makes that public.'
      : 'This agent exists. The client gets its capabilities and its data.';
  });

  async function connect() {
    if (!ready) return;
    const { revision, token } = ready;
    done = await api.connectClient(target.client, { ...request, revision, rotate: token === 'rotate' });
  }
</script>

{#if done}
  <ConnectedDialog change={done} {onclose} />
{:else}
  <Dialog title="Connect {target.title}" wide oncancel={onclose} onsubmit={() => action.run(connect)}>
    <TextField label="Acts as the agent" {hint} required bind:value={choices.agent} />
    {#if typeof plan?.approves_tools === 'boolean'}
      <Checkbox
        label="Let it call these tools without asking"
        bind:checked={
          () => choices.approveTools ?? !!plan.approves_tools, (approves) => (choices.approveTools = approves)
        }
      />
    {/if}
    {#if target.can_use_models}
      <Checkbox label="Send its model calls through your pools too" bind:checked={choices.models} />
    {/if}
    {#if choices.models && failure?.field === 'upstreams'}
      <LocalServers />
    {:else if choices.models}
      <ModelChoices {plan} bind:choices />
    {/if}
    <FailureNotice {failure} />
    {#if plan && !failure}
      {#if plan.token === 'rotate'}
        {#each plan.notes as note (note)}<Notice tone="warn"><Sentence text={note} /></Notice>{/each}
      {:else}
        {#each plan.notes as note (note)}<p class="small"><Sentence text={note} /></p>{/each}
      {/if}
    {/if}
    {#if plan?.file && !planned.failure}
      <Patches change={plan} />
      <p class="muted small">
        Each file is backed up first. Tokens, and values that are not ours, are shown as “…”.
      </p>
    {:else if plan && !planned.failure}
      <p class="muted">The agent’s token goes in a private file, and you get an entry to paste.</p>
    {/if}
    {#snippet actions()}
      {const rotates = $derived(ready?.token === 'rotate')}
      <Button onclick={onclose}>Cancel</Button>
      <Button variant={rotates ? 'danger' : 'primary'} submit disabled={!ready} busy={action.busy}>
        {rotates ? 'Rotate and connect' : 'Connect'}
      </Button>
    {/snippet}
  </Dialog>
{/if}
