<!-- @component A bar for each day. The legend's figures are of all of them, or of the one under the pointer. -->
<script lang="ts">
  import type { UsageRow } from '#api';
  import Name from '#components/Name.svelte';
  import { compact, dollars } from '#lib/format';
  import { reading, sumOf, type Measure } from '../../features/usage/sums';
  import Bar from './Bar.svelte';
  import { partsOf, scaleTop, type Series } from './series';

  interface Props {
    rows: UsageRow[];
    days: string[];
    series: Series[];
    measure: Measure;
  }

  const { rows, days, series, measure }: Props = $props();

  const dates = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', timeZone: 'UTC' });
  const MOST_LABELS = 7;

  const bars = $derived(
    days.map((day) => ({
      label: dates.format(Date.parse(day)),
      sum: sumOf(rows.filter((row) => row.day === day)),
    })),
  );
  const top = $derived(scaleTop(Math.max(...bars.map(({ sum }) => sum[measure]))));
  const labelEvery = $derived(Math.ceil(days.length / MOST_LABELS));
  const tick = $derived(measure === 'cost' ? dollars : compact);

  let pointed = $state<number>();
  const shown = $derived(bars[pointed ?? -1] ?? { label: `${days.length} days`, sum: sumOf(rows) });
</script>

<div class="chart small">
  <div class="scale muted" aria-hidden="true">
    {#each [top, top / 2, 0] as value, index (index)}<span>{tick(value)}</span>{/each}
  </div>
  <ul class="days" aria-label="Days" onpointerleave={() => (pointed = undefined)}>
    {#each bars as { label, sum }, index (label)}
      <li class={{ pointed: index === pointed }} onpointerenter={() => (pointed = index)}>
        <span class="visually-hidden">{label}: {reading(sum, measure)}</span>
        <Bar upright parts={partsOf(sum.rows, series)} {measure} {top} />
        {#if (bars.length - 1 - index) % labelEvery === 0}
          <span class="date muted" aria-hidden="true">{label}</span>
        {/if}
      </li>
    {/each}
  </ul>
  <ul class="legend" aria-label="Legend">
    <li class="row">
      <strong class="grow">{shown.label}</strong>
      <strong>{reading(shown.sum, measure)}</strong>
    </li>
    {#each partsOf(shown.sum.rows, series) as { series: { label, colour }, sum } (colour)}
      <li class="row">
        <i style:background={colour}></i>
        <span class="truncate grow" title={label}><Name name={label} /></span>
        <span class="muted">{sum.calls > 0 ? reading(sum, measure) : '–'}</span>
      </li>
    {/each}
  </ul>
</div>

<style>
  .chart {
    display: grid;
    grid-template: 192px / auto minmax(0, 1fr) clamp(170px, 26%, 260px);
    gap: 10px;
  }

  .scale {
    display: flex;
    flex-direction: column;
    justify-content: space-between;
    min-width: 40px;
    margin-bottom: 14px;
    line-height: 16px;
    text-align: end;
  }

  .days {
    display: flex;
    margin: 8px 0 22px;
    border-block: 1px solid var(--line);
    background: linear-gradient(var(--line), var(--line)) center / 100% 1px no-repeat;
  }

  .days li {
    position: relative;
    flex: 1;
    min-width: 0;
  }

  .pointed {
    background: var(--hover);
  }

  .date {
    position: absolute;
    top: calc(100% + 5px);
    left: 50%;
    translate: -50%;
    white-space: nowrap;
  }

  .legend {
    padding-left: 20px;
    line-height: 23px;
  }

  .legend li > :last-child {
    flex: none;
    font-variant-numeric: tabular-nums;
  }

  i {
    flex: none;
    width: 8px;
    height: 8px;
    border-radius: 2px;
  }
</style>
