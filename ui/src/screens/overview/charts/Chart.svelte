<!-- @component One measure. Its figures are of the whole range, or of the moment under the pointer. -->
<script lang="ts">
  import { onMount } from 'svelte';
  import type { TrafficSeries } from '#api';
  import { reading, type Measure } from './measures';
  import type { Plot } from './plot';
  import { timeIn } from './times';

  const { measure, series }: { measure: Measure; series: TrafficSeries } = $props();

  let parent: HTMLElement;
  let plot = $state.raw<Plot>();
  let failed = $state(false);
  let pointed = $state<number>();

  onMount(() => {
    const element = parent;
    const loading = import('./plot').then(
      ({ Plot }) => void (plot = new Plot(element, measure, (index) => (pointed = index))),
      () => void (failed = true),
    );
    return () => void loading.then(() => plot?.destroy());
  });
  $effect(() => plot?.show(series));

  const moment = $derived(pointed === undefined ? undefined : series.points[pointed]);
  const point = $derived(moment ?? series.total);
  const [headline, ...others] = $derived(measure.lines);
  const values = $derived(series.points.map(headline.of).filter((value) => value !== null));
  const isEmpty = $derived(series.total.calls === 0);
  const summary = $derived(
    isEmpty || values.length === 0
      ? 'nothing was measured'
      : `${headline.name} from ${measure.format(Math.min(...values))} to ${measure.format(Math.max(...values))}`,
  );
</script>

<figure aria-label={measure.name}>
  <figcaption>
    <p class="row muted small">
      <span class="grow">{measure.name}</span>
      {#if moment}{timeIn(series, moment.at)}{/if}
    </p>
    <p class="truncate">
      <strong>{reading(measure, headline, point)}</strong>
      <span class="key muted small" style:--key="var({headline.colour})">{headline.name}</span>
    </p>
    <p class="others muted small truncate">
      {#each others as line (line.name)}
        <span class="key" style:--key="var({line.colour})">
          <b>{reading(measure, line, point)}</b>
          {line.name}
        </span>
      {/each}
    </p>
  </figcaption>
  <div class="plot" role="img" aria-label="{measure.name} over time: {summary}" bind:this={parent}></div>
  {#if failed || isEmpty}
    <p class="none muted small">{failed ? 'The chart did not load' : 'No calls'}</p>
  {/if}
</figure>

<style>
  figure {
    position: relative;
    margin: 0;
    padding: 10px 2px 4px 4px;
    background: var(--raised);
  }

  figcaption {
    padding: 0 12px 0 10px;
    font-variant-numeric: tabular-nums;
  }

  strong {
    margin-right: 6px;
    font-size: 20px;
    letter-spacing: -0.02em;
    line-height: 28px;
  }

  b {
    color: var(--text);
    font-weight: 500;
  }

  .key + .key {
    margin-left: 8px;
  }

  .key::before {
    content: '';
    display: inline-block;
    width: 7px;
    height: 7px;
    margin-right: 5px;
    border-radius: 2px;
    background: var(--key);
  }

  .plot {
    height: 104px;
    margin-top: 2px;
    overflow: hidden;
  }

  .plot :global(.u-hz .u-cursor-x) {
    border-right: 1px solid var(--line-strong);
  }

  .none {
    position: absolute;
    inset: auto 14px 72px 48px;
    text-align: center;
    pointer-events: none;
  }
</style>
