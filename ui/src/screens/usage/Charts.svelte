<!-- @component The three charts share their colours, so one choice says what those stand for. -->
<script lang="ts">
  import type { UsageRow } from '#api';
  import Card from '#components/Card.svelte';
  import Segmented from '#components/Segmented.svelte';
  import type { Facet, Measure } from '../../features/usage/sums';
  import DayChart from './DayChart.svelte';
  import Ranking from './Ranking.svelte';
  import { seriesOf } from './series';

  const { rows, days, measure }: { rows: UsageRow[]; days: string[]; measure: Measure } = $props();

  let chosen = $state<Facet>('model');
  // One day has no chart of days, and so no legend but the ranking of models.
  const facet = $derived(days.length > 1 ? chosen : 'model');
  const series = $derived(seriesOf(rows, facet, measure));
</script>

{#if days.length > 1}
  <Card title="By day" note="Days are by UTC">
    {#snippet actions()}
      <Segmented
        label="Colour by"
        options={[
          { value: 'model' as const, label: 'Model' },
          { value: 'agent' as const, label: 'Agent' },
          { value: 'upstream' as const, label: 'Upstream' },
        ]}
        bind:value={chosen}
      />
    {/snippet}
    <DayChart {rows} {days} {series} {measure} />
  </Card>
{/if}
<div>
  <Ranking facet="agent" {rows} {series} {measure} />
  <Ranking facet="model" {rows} {series} {measure} />
</div>

<style>
  div {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(290px, 100%), 1fr));
    gap: var(--gap);
  }
</style>
