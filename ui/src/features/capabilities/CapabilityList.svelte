<script lang="ts">
  import Braces from '@lucide/svelte/icons/braces';
  import SearchX from '@lucide/svelte/icons/search-x';
  import { api } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Pager from '#components/Pager.svelte';
  import SearchBox from '#components/SearchBox.svelte';
  import Segmented from '#components/Segmented.svelte';
  import { count, plural } from '#lib/format';
  import { Live } from '#lib/live.svelte';
  import { to } from '#lib/router';
  import { Settled } from '#lib/settled.svelte';
  import CapabilityTable from './CapabilityTable.svelte';
  import { search } from './search.svelte';

  const PAGE = 50;

  const { pages } = search;
  const words = new Settled(() => search.words.trim(), 120);
  const found = new Live(async () => {
    const asked = { q: words.value || undefined, deployed: search.resident, cursor: pages.cursor };
    const first = pages.index * PAGE + 1;
    const page = await api.query({ ...asked, mode: asked.q ? 'explore' : undefined, limit: PAGE });
    return { ...page, first, narrowed: Object.values(asked).some((value) => value !== undefined) };
  }, ['activity', 'capability', 'paging']);

  function showAll() {
    search.words = '';
    search.resident = undefined;
  }
</script>

<div class="row">
  <SearchBox label="Search capabilities" bind:value={search.words} />
  <Segmented
    label="Show"
    options={[
      { value: undefined, label: 'All' },
      { value: true, label: 'Resident' },
      { value: false, label: 'Paged out' },
    ]}
    bind:value={search.resident}
  />
  <span class="total muted small">
    {found.value && plural(found.value.total, 'capability', 'capabilities')}
  </span>
</div>

<Card flush fill>
  <Loaded live={found} what="the capabilities">
    {#snippet children({ items, total, first, next_cursor, narrowed })}
      {#if items.length > 0}
        <CapabilityTable {items} />
        <Pager
          {pages}
          summary="{count(first)} to {count(first + items.length - 1)} of {count(total)}"
          onnext={next_cursor ? () => pages.forward(next_cursor) : undefined}
        />
      {:else if narrowed}
        <Empty
          icon={SearchX}
          title="Nothing matches"
          text="A search looks at names, descriptions, tags and examples."
        >
          <Button onclick={showAll}>Show all</Button>
        </Empty>
      {:else}
        <Empty
          icon={Braces}
          title="No capabilities yet"
          text="A capability is a small JavaScript function that agents deploy and call."
        >
          <Button href={to.examples}>Deploy an example</Button>
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Card>

<style>
  .total {
    margin-left: auto;
  }
</style>
