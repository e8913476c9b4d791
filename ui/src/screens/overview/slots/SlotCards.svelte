<!-- @component The capabilities' slots and, if there are MCP servers, theirs. -->
<script lang="ts">
  import { api, Live } from '#api';
  import SlotsCard from './SlotsCard.svelte';

  const slots = new Live(api.slots);
  const servers = new Live(api.servers);
</script>

<SlotsCard {slots} />
{#if servers.value?.items.length}
  <SlotsCard
    ofServers
    slots={{ value: servers.value.slots, failure: servers.failure, refresh: () => servers.refresh() }}
  />
{/if}
