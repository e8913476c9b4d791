<!-- @component Offers the model servers that answer on this machine. It looks when drawn, and when the owner comes back. -->
<script lang="ts">
  import { on } from 'svelte/events';
  import { act, api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Notice from '#components/Notice.svelte';
  import { plural } from '#lib/format';
  import { addUpstream } from './add';

  const servers = new Live(api.localServers);
  $effect(() => on(window, 'focus', () => servers.refresh()));
</script>

{#each servers.value ?? [] as server (server.preset)}
  {const { preset, title, url, models } = $derived(server)}
  <Notice tone="neutral" title="{title} is running.">
    It answers at {new URL(url).host}, with {models.length > 0
      ? plural(models.length, 'model')
      : 'no models yet'}.
    {#snippet actions()}
      <Button small variant="primary" onclick={() => act(() => addUpstream({ preset, url }))}>
        Add {title}
      </Button>
    {/snippet}
  </Notice>
{/each}
