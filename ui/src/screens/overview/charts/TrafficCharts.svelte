<!-- @component Calls, latency and hit rate over time. -->
<script lang="ts">
  import ChartColumn from '@lucide/svelte/icons/chart-column';
  import Table2 from '@lucide/svelte/icons/table-2';
  import type { CallKind, SeriesRange } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Segmented from '#components/Segmented.svelte';
  import Chart from './Chart.svelte';
  import { measures } from './measures';
  import { liveSeries } from './series.svelte';
  import SeriesTable from './SeriesTable.svelte';

  let range = $state<SeriesRange>('15m');
  let kind = $state<CallKind | ''>('');
  let asTable = $state(false);
  const series = liveSeries(() => ({ range, kind: kind || undefined }));
</script>

<Card title="Traffic" flush>
  {#snippet actions()}
    <select class="small" aria-label="Kind of call" bind:value={kind}>
      <option value="">All calls</option>
      <option value="capability">Capabilities</option>
      <option value="model">Models</option>
    </select>
    <Segmented
      label="Range"
      options={[
        { value: '15m', label: '15 min' },
        { value: '24h', label: '24 h' },
        { value: '7d', label: '7 d' },
      ]}
      bind:value={range}
    />
    <Button
      small
      variant="quiet"
      icon={asTable ? ChartColumn : Table2}
      label={asTable ? 'Show as charts' : 'Show as a table'}
      onclick={() => (asTable = !asTable)}
    />
  {/snippet}
  <div class="frame">
    <Loaded live={series} what="the charts">
      {#snippet children(value)}
        {#if asTable}
          <SeriesTable series={value} />
        {:else}
          <div class="charts">
            {#each measures as measure (measure.name)}<Chart {measure} series={value} />{/each}
          </div>
        {/if}
      {/snippet}
    </Loaded>
  </div>
</Card>

<style>
  select {
    width: 112px;
    height: 28px;
  }

  .frame {
    container: charts / inline-size;
    min-height: 184px;
  }

  .charts {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    gap: 1px;
    background: var(--line);
  }

  @container charts (width < 560px) {
    .charts {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
