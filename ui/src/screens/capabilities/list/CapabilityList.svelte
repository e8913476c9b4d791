<script lang="ts">
  import Braces from '@lucide/svelte/icons/braces';
  import SearchX from '@lucide/svelte/icons/search-x';
  import { untrack } from 'svelte';
  import { api, Live } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Notice from '#components/Notice.svelte';
  import { Debounced } from '#lib/debounced.svelte';
  import { plural } from '#lib/format';
  import { to } from '#lib/router';
  import { find } from '../../../features/capabilities/find';
  import { bulk } from './bulk.svelte';
  import BulkBar from './BulkBar.svelte';
  import BulkReport from './BulkReport.svelte';
  import CapabilityTable from './CapabilityTable.svelte';
  import Filters from './Filters.svelte';
  import { search } from './search.svelte';
  import { Selection } from './selection.svelte';

  /** Four of these are held: one above the rows in sight, and the rest from there on. */
  const BLOCK = 50;

  const asked = new Debounced(() => search.query, 80);
  const wanted = $derived(Math.max(0, Math.floor(search.first / BLOCK) - 1) * BLOCK);
  const found = new Live(async () => {
    const query = asked.value;
    const offset = untrack(() => wanted);
    const page = await find({ ...query, offset, limit: 4 * BLOCK });
    return { ...page, query, offset: page.ranked ? 0 : offset };
  }, [api.capabilities]);

  // A scroll asks as an event does, so that dragging the bar has one read in flight and not hundreds.
  $effect(() => {
    if (found.value && !found.value.ranked && found.value.offset !== wanted) untrack(() => found.refresh());
  });

  const at = (index: number) => found.value?.items[index - found.value.offset];

  function indexOf(name: string): number | undefined {
    const index = found.value?.items.findIndex(({ capability }) => capability === name) ?? -1;
    return index < 0 ? undefined : index + (found.value?.offset ?? 0);
  }

  const selection = new Selection(
    () => found.value?.query ?? asked.value,
    (index) => at(index)?.capability,
  );

  function showAll() {
    search.filter({ text: '', agent: undefined, type: undefined, resident: undefined });
  }
</script>

<div class="row">
  <Filters />
  <span class="total muted small truncate" role="status">
    {found.value && plural(found.value.total, 'capability', 'capabilities')}
  </span>
</div>

<Card flush fill>
  {#if bulk.report}<BulkReport report={bulk.report} onselect={(names) => selection.set(names)} />{/if}
  <Loaded live={found} what="the capabilities">
    {#snippet children({ total, ranked, query })}
      {#if total > 0}
        {#if ranked}
          <Notice banner tone="neutral">Nothing holds those words as they are. These come closest.</Notice>
        {/if}
        <CapabilityTable {total} {at} {indexOf} {selection} sortable={!ranked} />
      {:else if [query.contains, query.agent, query.type, query.deployed].some((filter) => filter !== undefined)}
        <Empty icon={SearchX} title="Nothing matches" text="A search looks at names, descriptions and tags.">
          <Button onclick={showAll}>Show all</Button>
        </Empty>
      {:else}
        <Empty
          icon={Braces}
          title="No capabilities yet"
          text="A capability is a small function, in JavaScript or TypeScript, that agents deploy and call. Write one, or drop its file here."
        >
          <Button href={to.examples}>Deploy an example</Button>
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
  <BulkBar {selection} />
</Card>

<style>
  .total {
    flex: none;
    margin-left: auto;
  }
</style>
