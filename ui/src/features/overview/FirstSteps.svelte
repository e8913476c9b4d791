<script lang="ts">
  import { api } from '#api';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Copyable from '#components/Copyable.svelte';
  import Loaded from '#components/Loaded.svelte';
  import { act } from '#lib/action.svelte';
  import { curl } from '#lib/curl';
  import { Live } from '#lib/live.svelte';
  import { to } from '#lib/router';
  import AddAgent from '../agents/AddAgent.svelte';
  import { hello } from '../examples/examples';
  import { guide } from './guide.svelte';
  import Step from './Step.svelte';

  interface Props {
    called: boolean;
    url: string | null | undefined;
    /** The steps have their height. */
    ondrawn: () => void;
  }

  const { called, url, ondrawn }: Props = $props();

  const progress = new Live(async () => {
    const [agents, { items }] = await Promise.all([api.agents(), api.query({ limit: 1 })]);
    const capability = items[0] && (await api.inspect(items[0].capability));
    const agent = agents.find(({ agent }) => agent === guide.issued?.agent) ?? agents[0];
    return { agent: agent?.agent, capability };
  }, ['agents', 'capability']);

  $effect(() => {
    if (progress.value ?? progress.failure) ondrawn();
  });
</script>

<Loaded live={progress} what="your progress">
  {#snippet children({ agent, capability })}
    <ol class="stack">
      <Step number={1} title="Add an agent" done={!!agent}>
        {#if agent}
          <a href={to.agents}>{agent}</a> has a token and a namespace of its own.
        {:else}
          It gets a token and a namespace of its own.
        {/if}
        {#snippet action()}
          <AddAgent hidden={!!agent} small onadded={(issued) => (guide.issued = issued)} />
        {/snippet}
      </Step>

      <Step number={2} title="Deploy a capability" done={!!capability}>
        {#if capability}
          <CapabilityLink name={capability.capability} /> is deployed.
        {:else}
          Start with a greeting, pick <a href={to.examples}>another example</a> or
          <a href={to.deploy}>write your own</a>.
        {/if}
        {#snippet action()}
          {#if !capability}
            <Button
              small
              variant={agent ? 'primary' : 'plain'}
              onclick={() => act(() => api.deploy({ ...hello, agent: agent ?? guide.issued?.agent }))}
            >
              Deploy hello
            </Button>
          {/if}
        {/snippet}
      </Step>

      {const token = $derived(guide.issued?.agent === capability?.agent ? guide.issued?.token : undefined)}
      <Step number={3} title="Call it" done={called}>
        {#if !capability}
          A line to paste into a terminal will be here.
        {:else if !url}
          A port has to be open first.
        {:else if token}
          Paste this into a terminal. It holds the agent’s token.
        {:else if capability.agent === 'owner'}
          Set <code>SIGIL_TOKEN</code> to what is in the file <code>owner.token</code>, then paste this into a
          terminal.
        {:else}
          Set <code>SIGIL_TOKEN</code> to the token of {capability.agent}, then paste this into a terminal.
        {/if}
        {#snippet below()}
          {#if capability && url}
            {const line = $derived(
              curl({
                url: `${url}/run/${capability.capability}`,
                token,
                body: JSON.stringify(capability.examples?.[0]),
              }),
            )}
            <Copyable text={line} what="the curl line" />
          {/if}
        {/snippet}
      </Step>
    </ol>
  {/snippet}
</Loaded>

<style>
  a {
    text-decoration: underline;
    text-underline-offset: 2px;
  }
</style>
