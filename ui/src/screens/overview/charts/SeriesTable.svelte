<!-- @component The charts as text: each step that had calls, the newest first. -->
<script lang="ts">
  import type { TrafficSeries } from '#api';
  import Empty from '#components/Empty.svelte';
  import Table from '#components/Table.svelte';
  import { measures, reading } from './measures';
  import { spansDays, timeIn } from './times';

  const { series }: { series: TrafficSeries } = $props();

  const lines = measures.flatMap((measure) => measure.lines.map((line) => ({ measure, line })));
  const points = $derived(series.points.filter(({ calls }) => calls > 0).reverse());
</script>

{#if points.length === 0}
  <Empty title="No calls in this range" />
{:else}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div tabindex="0">
    <Table
      label="Traffic over time"
      columns={[
        { label: 'From', width: spansDays(series) ? 124 : 84 },
        ...lines.map(({ line }) => ({ label: line.heading, end: true })),
      ]}
      items={points}
      key={({ at }) => at}
    >
      {#snippet row(point)}
        <td class="muted">{timeIn(series, point.at)}</td>
        {#each lines as { measure, line } (line.heading)}<td class="end">
            {reading(measure, line, point)}
          </td>{/each}
      {/snippet}
    </Table>
  </div>
{/if}

<style>
  div {
    height: 184px;
    overflow-y: auto;
    outline-offset: -2px;
  }

  div td {
    height: 30px;
    padding-block: 0;
  }
</style>
