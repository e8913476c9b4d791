<script lang="ts">
  import { untrack } from 'svelte';
  import { api, Live } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Pager from '#components/Pager.svelte';
  import PickList from '#components/PickList.svelte';
  import Split from '#components/Split.svelte';
  import Time from '#components/Time.svelte';
  import { Pagination } from '#lib/pagination.svelte';
  import Value from './Value.svelte';

  const props: { agent: string; store: string; prefix: string } = $props();
  // The parent draws this afresh for another store or prefix.
  const { agent, store, prefix } = untrack(() => ({ ...props }));

  const PAGE = 100;

  const pages = new Pagination<string>();
  // One more than is shown tells whether there is a next page.
  const keys = new Live(
    () => api.kvKeys({ agent, store, prefix, after: pages.cursor, limit: PAGE + 1 }),
    [api.kvKeys],
  );

  let picked = $state<string>();
  const chosen = $derived(keys.value?.find(({ key }) => key === picked)?.key);
</script>

<Split even>
  <Card title="Keys" flush fill>
    <Loaded live={keys} what="the keys">
      {#snippet children(all)}
        {const last = $derived(all.length > PAGE ? all[PAGE - 1] : undefined)}
        {#if all.length > 0}
          <PickList
            label="Key"
            items={all.slice(0, PAGE)}
            key={({ key }) => key}
            {chosen}
            onpick={(key) => (picked = key)}
          >
            {#snippet note({ expires_at })}{#if expires_at}Expires <Time at={expires_at} />{/if}{/snippet}
          </PickList>
        {:else}
          <Empty title={prefix ? 'No key starts with that' : 'No more keys'} />
        {/if}
        <Pager {pages} summary="Page {pages.index + 1}" onnext={last && (() => pages.forward(last.key))} />
      {/snippet}
    </Loaded>
  </Card>
  {#snippet side()}
    {#if chosen === undefined}
      <Card title="Value" flush fill><Empty title="Select a key to see its value" /></Card>
    {:else}
      {#key chosen}<Value {agent} {store} key={chosen} />{/key}
    {/if}
  {/snippet}
</Split>
