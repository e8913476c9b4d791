<script lang="ts">
  import { Live, type ServerView, type Status } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Loaded from '#components/Loaded.svelte';
  import { liveClients } from '../../../features/clients/clients.svelte';
  import ClientStep from './ClientStep.svelte';
  import { guide } from './guide.svelte';
  import MeaningOffer from './MeaningOffer.svelte';
  import ModelsStep from './ModelsStep.svelte';
  import { hasAnswered, progressRoutes, readProgress } from './progress';
  import ServersStep from './ServersStep.svelte';
  import ToolStep from './ToolStep.svelte';

  interface Props {
    status: Status;
    servers: ServerView[];
    /** The steps have their height. */
    ondrawn: () => void;
  }

  const { status, servers, ondrawn }: Props = $props();

  const clients = liveClients();
  const progress = new Live(readProgress, progressRoutes);
  const isSet = $derived(!!progress.value?.agents.length && hasAnswered(progress.value));

  $effect(() => {
    if (progress.value ?? progress.failure) ondrawn();
  });
</script>

<Card
  title="Get started"
  note={isSet ? 'That was a first call. You are set.' : 'Take the steps that you need'}
>
  {#snippet actions()}
    <Button small variant={isSet ? 'primary' : 'quiet'} onclick={() => guide.close(status.home)}>
      {isSet ? 'Done' : 'Skip'}
    </Button>
  {/snippet}
  <Loaded live={progress} what="your progress">
    {#snippet children(facts)}
      <ol class="stack">
        <ClientStep {clients} agents={facts.agents} />
        <ServersStep {servers} />
        <ModelsStep clients={clients.value ?? []} upstreams={status.upstreams} />
        <ToolStep progress={facts} url={status.listener.url} />
      </ol>
      <MeaningOffer />
    {/snippet}
  </Loaded>
</Card>
