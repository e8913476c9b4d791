<script lang="ts">
  import type { UsageRow } from '#api';
  import Card from '#components/Card.svelte';
  import Name from '#components/Name.svelte';
  import Pager from '#components/Pager.svelte';
  import Table from '#components/Table.svelte';
  import { count, percent } from '#lib/format';
  import { Pagination } from '#lib/pagination.svelte';
  import { reading, sumBy, type Measure } from '../../features/usage/sums';

  const { rows, measure }: { rows: UsageRow[]; measure: Measure } = $props();
  const sums = $derived(sumBy(rows, ['agent', 'model', 'upstream'], measure));

  const PAGE = 25;
  const pages = new Pagination<number>();
  const from = $derived(pages.cursor !== undefined && pages.cursor < sums.length ? pages.cursor : 0);
  const items = $derived(sums.slice(from, from + PAGE));
</script>

<Card title="Each agent on each model" flush>
  <Table
    label="Usage"
    columns={[
      { label: 'Agent', width: '17%' },
      { label: 'Model' },
      { label: 'Upstream', width: '14%' },
      { label: 'Calls', width: 70, end: true, wide: true },
      { label: 'Input', width: 108, end: true },
      { label: 'Cached', width: 70, end: true, wide: true },
      { label: 'Output', width: 96, end: true },
      { label: 'Cost', width: 104, end: true },
    ]}
    {items}
    key={({ names }) => names.join('\n')}
  >
    {#snippet row(sum)}
      {const about = $derived(sum.estimated > 0 ? '≈ ' : '')}
      {#each sum.names as name, index (index)}<td title={name}>
          <Name {name} />
        </td>{/each}
      <td class="end muted wide">{count(sum.calls)}</td>
      <td class="end">{about}{count(sum.input)}</td>
      <td class="end muted wide">{percent(sum.cached, sum.input)}</td>
      <td class="end">{about}{count(sum.output)}</td>
      <td class="end"><strong>{reading(sum, 'cost')}</strong></td>
    {/snippet}
  </Table>
  <Pager
    {pages}
    summary="{count(from + 1)} to {count(from + items.length)} of {count(sums.length)}"
    onnext={from + PAGE < sums.length ? () => pages.forward(from + PAGE) : undefined}
  />
</Card>
{#if sums.some(({ estimated }) => estimated > 0)}
  <p class="muted small">≈ Partly an estimate, where the upstream gave no count.</p>
{/if}
{#if sums.some(({ unpriced }) => unpriced > 0)}
  <p class="muted small">
    Calls whose price was unknown are left out of the costs. An upstream’s <code>prices</code> sets it for later
    calls.
  </p>
{/if}
