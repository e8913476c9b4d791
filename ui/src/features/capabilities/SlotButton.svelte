<!-- @component Evicts a resident capability, or warms one that is paged out. -->
<script lang="ts">
  import type { CapabilityItem } from '#api';
  import Button from '#components/Button.svelte';
  import { evict, warm } from './actions';

  const { item, small }: { item: CapabilityItem; small?: boolean } = $props();
  const verb = $derived(item.deployed ? 'Evict' : 'Warm');
</script>

{#if item.status === 'serving'}
  <Button
    {small}
    label="{verb} {item.capability}"
    onclick={() => (item.deployed ? evict : warm)(item.capability)}
  >
    {verb}
  </Button>
{/if}
