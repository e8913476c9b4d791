<!-- @component Chooses the page for a location below #/servers. -->
<script lang="ts">
  import { pathSegments } from '#lib/router';
  import ServerPage from './detail/ServerPage.svelte';
  import ServerList from './ServerList.svelte';

  const [, name, tab] = $derived(pathSegments());
</script>

{#if name}
  {#key name}<ServerPage {name} {tab} />{/key}
{:else}
  <ServerList />
{/if}
