<!-- @component What can be done with the selection, or how far that has come. -->
<script lang="ts">
  import Trash from '@lucide/svelte/icons/trash';
  import { act, useStatus } from '#api';
  import Button from '#components/Button.svelte';
  import Meter from '#components/Meter.svelte';
  import { count } from '#lib/format';
  import { bulk } from './bulk.svelte';
  import type { Selection } from './selection.svelte';

  const { selection }: { selection: Selection } = $props();
  const status = useStatus();

  const apply = (verb: 'warm' | 'evict' | 'remove') =>
    act(async () => {
      const names = await selection.listed();
      if (names.length > 0) await bulk[verb](names);
    });
</script>

{#if bulk.running}
  {const { doing, settled, total, stop } = $derived(bulk.running)}
  <div class="bar row">
    <strong>{doing} {count(settled)} of {count(total)}</strong>
    <div class="meter"><Meter label={doing} value={settled} max={total} /></div>
    <Button small onclick={stop}>Stop</Button>
  </div>
{:else if selection.size > 0}
  <div class="bar row" role="group" aria-label="Selection">
    <strong role="status">{count(selection.size)} selected</strong>
    {#if status.value?.lru_enabled}
      <Button small onclick={() => apply('warm')}>Warm</Button>
      <Button small onclick={() => apply('evict')}>Evict</Button>
    {/if}
    <Button small icon={Trash} onclick={() => apply('remove')}>Remove…</Button>
    <Button small variant="quiet" onclick={() => selection.clear()}>Clear</Button>
  </div>
{/if}

<style>
  :global(body):has(.bar) {
    --toast-floor: 82px;
  }

  .bar {
    flex: none;
    height: 43px;
    padding: 0 14px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }

  strong {
    margin-right: 6px;
    font-variant-numeric: tabular-nums;
  }

  .meter {
    width: 160px;
  }
</style>
