<script lang="ts">
  import type { PagingRecord } from '#api';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import { counterpart, why } from './causes';

  const { record }: { record: PagingRecord } = $props();
  const other = $derived(counterpart(record));
</script>

{why(record)}{#if other}{other.lead} <CapabilityLink name={other.name} />{/if}
