<!-- @component What the last statement of a query gave. -->
<script lang="ts">
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Pager from '#components/Pager.svelte';
  import { count, duration, plural } from '#lib/format';
  import { Pagination } from '#lib/pagination.svelte';
  import { PAGE, toCell } from './cells';
  import Grid from './Grid.svelte';
  import type { QueryResult } from './query.svelte';

  const { result }: { result: QueryResult } = $props();
  const { columns, rows, truncated, changes, duration_ms, wrote } = $derived(result);

  const pages = new Pagination<number>();
  const offset = $derived(pages.cursor ?? 0);
  const shown = $derived(rows.slice(offset, offset + PAGE).map((row) => row.map(toCell)));

  const figures = $derived([
    columns.length > 0 &&
      (truncated ? `More than ${plural(rows.length, 'row')}` : plural(rows.length, 'row')),
    wrote && `${plural(changes, 'row')} changed`,
    duration(duration_ms),
  ]);
  const range = $derived(`Rows ${count(offset + 1)} to ${count(offset + shown.length)}`);
</script>

<Card title="Result" flush fill>
  {#snippet actions()}<span class="muted small" role="status">
      {figures.filter(Boolean).join(' · ')}
    </span>{/snippet}
  {#if columns.length > 0}
    {#key offset}
      <Grid label="Rows of the result" {columns} rows={shown}><Empty title="No rows" /></Grid>
    {/key}
    <Pager
      {pages}
      summary={truncated
        ? `${range}. Only the first ${count(rows.length)} were read; OFFSET gives the rest.`
        : range}
      onnext={offset + PAGE < rows.length ? () => pages.forward(offset + PAGE) : undefined}
    />
  {:else}
    <Empty title="Done" text={changes > 0 ? `It changed ${plural(changes, 'row')}.` : undefined} />
  {/if}
</Card>
