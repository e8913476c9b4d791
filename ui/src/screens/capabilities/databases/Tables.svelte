<!-- @component A database's tables and views, beside the one that is chosen. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { api, Live, type DatabaseName } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import PickList from '#components/PickList.svelte';
  import { count } from '#lib/format';
  import { readTables } from './browse';
  import TableCard from './TableCard.svelte';

  const props: { database: DatabaseName } = $props();
  // The parent draws this afresh for another database.
  const database = untrack(() => props.database);

  const ask = (sql: string) => api.readSql(database, sql);
  const schema = new Live(() => readTables(ask), [api.readSql]);

  let picked = $state<string>();
  const chosen = $derived(
    schema.value?.tables.find(({ name }) => name === picked) ?? schema.value?.tables[0],
  );
  $effect(() => void (picked ??= chosen?.name));
</script>

<Loaded live={schema} what="the tables">
  {#snippet children({ tables, truncated })}
    {#if chosen}
      <div>
        <Card title="Tables" flush fill>
          <PickList
            label="Table"
            items={tables}
            key={({ name }) => name}
            chosen={chosen.name}
            onpick={(name) => (picked = name)}
          >
            {#snippet note({ isView })}{isView ? ' View' : ''}{/snippet}
          </PickList>
          {#if truncated}<p class="muted small">Only the first {count(tables.length)} are listed.</p>{/if}
        </Card>
        {#key chosen.name}<TableCard table={chosen} {ask} />{/key}
      </div>
    {:else}
      <Card flush fill>
        <Empty
          title="This database has no tables"
          text="A capability can make one, and so can you, under Query."
        />
      </Card>
    {/if}
  {/snippet}
</Loaded>

<style>
  div {
    display: grid;
    flex: 1 1 0;
    grid-template: minmax(0, 1fr) / clamp(150px, 20%, 260px) minmax(0, 1fr);
    gap: var(--gap);
    min-height: 240px;
  }

  p {
    padding: 10px 14px;
  }
</style>
