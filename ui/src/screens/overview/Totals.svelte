<script lang="ts">
  import type { Status } from '#api';
  import Figures from '#components/Figures.svelte';
  import { count, date, percent, plural } from '#lib/format';

  const { status }: { status: Status } = $props();
  const { calls, hits, cold_starts, failures } = $derived(status.totals);
</script>

<Figures
  figures={[
    { label: 'Capability calls', value: count(calls), note: `since ${date(status.totals_since)}` },
    { label: 'Hit rate', value: percent(hits, hits + cold_starts), note: plural(cold_starts, 'cold start') },
    {
      label: 'Failures',
      value: count(failures),
      note: failures > 0 ? `${percent(failures, calls)} of calls` : '5xx answers',
    },
    { label: 'Evictions', value: count(status.eviction_count), note: 'in all' },
  ]}
/>
