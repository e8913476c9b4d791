<!-- @component The saved settings that do not apply, each with the way back to the value that does. -->
<script lang="ts">
  import { act, api, type ConfigView } from '#api';
  import Button from '#components/Button.svelte';
  import Notice from '#components/Notice.svelte';
  import Sentence from '#components/Sentence.svelte';

  const { settings }: { settings: ConfigView['not_in_force'] } = $props();
</script>

{#each settings as { key, in_force: value, reason, pending } (key)}
  <Notice tone={pending ? 'neutral' : 'warn'} title="The saved {key} is not in force{pending ? ' yet' : ''}.">
    <Sentence text={reason} />
    {#snippet actions()}
      {#if !pending && (value !== null || key !== 'listen')}
        <Button small onclick={() => act(() => api.editConfig({ [key]: value }))}>
          {value === null ? 'Turn it off' : `Keep ${value}`}
        </Button>
      {/if}
    {/snippet}
  </Notice>
{/each}
