<!-- @component The agents or the models that took most. -->
<script lang="ts">
  import type { UsageRow } from '#api';
  import Card from '#components/Card.svelte';
  import Name from '#components/Name.svelte';
  import { compact, plural } from '#lib/format';
  import { reading, sumBy, sumOf, type Facet, type Measure } from '../../features/usage/sums';
  import Bar from './Bar.svelte';
  import { partsOf, type Series } from './series';

  interface Props {
    facet: Facet;
    rows: UsageRow[];
    series: Series[];
    measure: Measure;
  }

  const { facet, rows, series, measure }: Props = $props();

  const MOST = 7;
  const ranked = $derived.by(() => {
    const all = sumBy(rows, [facet], measure);
    if (all.length <= MOST) return all;
    const rest = all.splice(MOST - 1);
    const left = rest.flatMap((sum) => sum.rows);
    return [...all, sumOf(left, [`${rest.length} more`])];
  });
  const top = $derived(Math.max(...ranked.map((sum) => sum[measure])));
</script>

<Card title="By {facet}" note={measure === 'tokens' ? 'In tokens' : undefined}>
  <ul>
    {#each ranked as sum, index (index)}
      <li>
        <p class="row">
          <span class="truncate grow" title={sum.names[0]}><Name name={sum.names[0] ?? ''} /></span>
          <span class="muted small">
            {measure === 'cost' ? `${compact(sum.tokens)} tokens` : plural(sum.calls, 'call')}
          </span>
          <strong>{reading(sum, measure)}</strong>
        </p>
        <div><Bar parts={partsOf(sum.rows, series)} {measure} {top} /></div>
      </li>
    {/each}
  </ul>
</Card>

<style>
  ul {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
  }

  p {
    margin-bottom: 2px;
  }

  .muted,
  strong {
    flex: none;
    font-variant-numeric: tabular-nums;
  }

  strong {
    min-width: 68px;
    text-align: end;
  }

  @container page (width < 780px) {
    .muted {
      display: none;
    }
  }

  div {
    border-radius: 2px;
    background: var(--hover);
  }
</style>
