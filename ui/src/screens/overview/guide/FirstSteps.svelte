<script lang="ts">
  import { act, api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Loaded from '#components/Loaded.svelte';
  import { to } from '#lib/router';
  import AddAgent from '../../../features/agents/AddAgent.svelte';
  import { hello } from '../../../features/examples/examples';
  import LocalServers from '../../../features/models/LocalServers.svelte';
  import ClientPicker from './ClientPicker.svelte';
  import FirstCall from './FirstCall.svelte';
  import { guide } from './guide.svelte';
  import MeaningOffer from './MeaningOffer.svelte';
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
    const capability = items[0] && (await api.definition(items[0].capability));
    const agent = agents.find(({ agent }) => agent === guide.issued?.agent) ?? agents[0];
    return { agent: agent?.agent, capability };
  }, [api.agents, api.query, api.definition]);

  $effect(() => {
    if (progress.value ?? progress.failure) ondrawn();
  });
</script>

<Loaded live={progress} what="your progress">
  {#snippet children({ agent, capability })}
    <ol class="stack">
      <Step number={1} title="Connect a client" done={!!agent}>
        {#if agent}
          <a href={to.agents}>{agent}</a> has a token and a namespace of its own.
        {:else}
          It gets tools to write and call capabilities. For a script, add an agent.
        {/if}
        {#snippet action()}
          <AddAgent hidden={!!agent} small onadded={(issued) => (guide.issued = issued)} />
        {/snippet}
        {#snippet below()}<ClientPicker />{/snippet}
      </Step>

      <Step number={2} title="Deploy a capability" done={!!capability}>
        {#if capability}
          <CapabilityLink name={capability.capability} /> is deployed.
        {:else}
          Ask your client for a tool, start with a greeting, or pick <a href={to.examples}>
            another example
          </a>.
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

      <FirstCall {capability} {called} {url} />
    </ol>
    <LocalServers />
    <MeaningOffer />
  {/snippet}
</Loaded>
