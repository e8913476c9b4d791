<!-- @component The step with a button for each client that is on this machine, and one for any other. -->
<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import type { ClientView, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Loaded from '#components/Loaded.svelte';
  import { to } from '#lib/router';
  import AddAgent from '../../../features/agents/AddAgent.svelte';
  import type { Target } from '../../../features/clients/choices';
  import ConnectDialog from '../../../features/clients/ConnectDialog.svelte';
  import { guide } from './guide.svelte';
  import Step from './Step.svelte';

  const { clients, agents }: { clients: Live<ClientView[]>; agents: string[] } = $props();

  const joined = $derived(clients.value?.find(({ state }) => state === 'connected'));
  let target = $state.raw<Target>();
</script>

<Step number={1} title="Connect a client" done={agents.length > 0}>
  {#if joined}
    {joined.title} is connected, as the agent <a href={to.agents}>{joined.agent}</a>.
  {:else if agents.length > 0}
    The agent <a href={to.agents}>{agents[0]}</a> has a namespace of its own.
  {:else}
    It gets tools to write and call capabilities. For a script, add an agent.
  {/if}
  {#snippet action()}
    <AddAgent hidden={agents.length > 0} small onadded={(issued) => (guide.issued = issued)} />
  {/snippet}
  {#snippet below()}
    <Loaded live={clients} what="the clients">
      {#snippet children(all)}
        {const found = $derived(all.filter(({ state }) => state !== 'not_found'))}
        <div class="row">
          {#each found.length > 0 ? found : all as view (view.client)}
            {const connected = $derived(view.state === 'connected')}
            <Button
              small
              variant={found.length > 0 && agents.length === 0 ? 'primary' : 'plain'}
              icon={connected ? Check : undefined}
              label={connected ? `${view.title}, connected` : `Connect ${view.title}`}
              onclick={() => (target = view)}
            >
              {view.title}
            </Button>
          {/each}
          <Button
            small
            variant="quiet"
            onclick={() => (target = { client: 'other', title: 'another client' })}
          >
            Another client
          </Button>
        </div>
      {/snippet}
    </Loaded>
  {/snippet}
</Step>

{#if target}<ConnectDialog {target} onclose={() => (target = undefined)} />{/if}

<style>
  div {
    flex-wrap: wrap;
    gap: 6px;
  }
</style>
