<!-- @component One table: its rows a page at a time, or the SQL that made it. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api, Live } from '#api';
  import Card from '#components/Card.svelte';
  import CodeEditor from '#components/CodeEditor.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Pager from '#components/Pager.svelte';
  import Segmented from '#components/Segmented.svelte';
  import { count, plural } from '#lib/format';
  import { Pagination } from '#lib/pagination.svelte';
  import { readPage, type Ask, type Table } from './browse';
  import { PAGE } from './cells';
  import Grid from './Grid.svelte';

  const { table, ask }: { table: Table; ask: Ask } = $props();
  // The parent draws this afresh for another table.
  const { name, isView } = untrack(() => table);

  const pages = new Pagination<number>();
  const page = new Live(() => readPage(ask, name, isView, pages.cursor ?? 0), [api.readSql]);
  const total = $derived(page.value?.total);

  let part = $state<'rows' | 'definition'>('rows');
</script>

<Card
  title={isView ? 'View' : 'Table'}
  note={total === undefined ? name : `${name} · ${plural(total, 'row')}`}
  flush
  fill
>
  {#snippet actions()}
    <Segmented
      label="Part"
      options={[
        { value: 'rows', label: 'Rows' },
        { value: 'definition', label: 'Definition' },
      ]}
      bind:value={part}
    />
  {/snippet}
  {#if part === 'definition'}
    <CodeEditor label="SQL of the table" language="sql" readonly value={table.definition} />
  {:else}
    <Loaded live={page} what="the rows">
      {#snippet children({ columns, rows, offset, hasNext })}
        {#key offset}
          <Grid label="Rows of {name}" {columns} {rows}>
            <Empty title={offset > 0 ? 'No more rows' : 'No rows'} />
          </Grid>
        {/key}
        <Pager
          {pages}
          summary={rows.length > 0 ? `Rows ${count(offset + 1)} to ${count(offset + rows.length)}` : ''}
          onnext={hasNext ? () => pages.forward(offset + PAGE) : undefined}
        />
      {/snippet}
    </Loaded>
  {/if}
</Card>
