<script lang="ts">
  import type { UsageRow } from '#api';
  import Figures from '#components/Figures.svelte';
  import { compact, count, dollars, percent, plural } from '#lib/format';
  import { reading, sumOf } from '../../features/usage/sums';

  const { rows, days }: { rows: UsageRow[]; days: number } = $props();
  const total = $derived(sumOf(rows));
  const costNote = $derived.by(() => {
    if (total.unpriced > 0) return `${plural(total.unpriced, 'call')} with no price`;
    return days > 1 ? `${dollars(total.cost / days)} a day` : 'since midnight UTC';
  });
</script>

<Figures
  figures={[
    { label: 'Cost', value: reading(total, 'cost'), note: costNote },
    {
      label: 'Input tokens',
      value: compact(total.input),
      note: `${percent(total.cached, total.input)} cached`,
    },
    { label: 'Output tokens', value: compact(total.output), note: 'written by models' },
    {
      label: 'Calls',
      value: count(total.calls),
      note: total.estimated > 0 ? `${count(total.estimated)} estimated` : 'counted by upstreams',
    },
  ]}
/>
