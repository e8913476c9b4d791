<!-- @component Leads from an empty console to a first call. Each step is ticked off by what the runtime reports. -->
<script lang="ts">
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import FirstSteps from './FirstSteps.svelte';
  import { guide } from './guide.svelte';

  interface Props {
    capabilities: number;
    calls: number;
    url: string | null | undefined;
  }

  const { capabilities, calls, url }: Props = $props();
  const called = $derived(capabilities > 0 && calls > 0);

  $effect.pre(() => {
    if (guide.stage === 'unseen' && capabilities === 0) guide.stage = 'shown';
  });

  function close() {
    guide.stage = 'closed';
    guide.issued = undefined;
  }
</script>

{#if guide.stage === 'shown'}
  <Card
    title="Get started"
    note={called ? 'That was a first call. You are set.' : 'Three steps to a first call'}
  >
    {#snippet actions()}
      <Button small variant={called ? 'primary' : 'quiet'} onclick={close}>{called ? 'Done' : 'Skip'}</Button>
    {/snippet}
    <FirstSteps {called} {url} />
  </Card>
{/if}
