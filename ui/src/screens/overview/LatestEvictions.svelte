<script lang="ts">
  import { api, Live } from '#api';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Feed from '#components/Feed.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Time from '#components/Time.svelte';
  import { to } from '#lib/router';
  import { evictionReason } from '../../features/evictions/causes';
  import type { Eviction } from '../../features/evictions/swaps';

  const evictions = new Live(
    () => api.paging({ kind: 'eviction', limit: 3 }) as Promise<Eviction[]>,
    [api.paging],
  );
</script>

<Card title="Latest evictions" flush>
  {#snippet actions()}<a class="small" href={to.evictions} aria-label="All evictions">All</a>{/snippet}
  <Loaded live={evictions} what="the evictions">
    {#snippet children(items)}
      {#if items.length > 0}
        <Feed {items} key={({ id }) => id}>
          {#snippet headline({ capability })}<CapabilityLink name={capability} />{/snippet}
          {#snippet detail(record)}
            {#if record.successor}<span class="row" title="{evictionReason(record)} {record.successor}">
                For <CapabilityLink name={record.successor} />
              </span>{:else}{evictionReason(record)}{/if}
          {/snippet}
          {#snippet aside({ at })}<Time {at} />{/snippet}
        </Feed>
      {:else}
        <Empty title="None yet" text="When the slots are full, one makes way for the next." />
      {/if}
    {/snippet}
  </Loaded>
</Card>

<style>
  span {
    gap: 4px;
  }
</style>
