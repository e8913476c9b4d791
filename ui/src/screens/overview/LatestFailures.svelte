<script lang="ts">
  import { api, Live } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Feed from '#components/Feed.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Name from '#components/Name.svelte';
  import Time from '#components/Time.svelte';
  import { to } from '#lib/router';
  import { targetOf } from '../../features/traffic/labels';
  import StatusBadge from '../../features/traffic/StatusBadge.svelte';

  const failures = new Live(() => api.traffic({ failures: true, limit: 3 }), [api.traffic]);
</script>

<Card title="Latest failures" flush>
  {#snippet actions()}<a class="small" href={to.calls({ failures: true })}>All failures</a>{/snippet}
  <Loaded live={failures} what="the failures">
    {#snippet children({ items })}
      {#if items.length > 0}
        <Feed {items} key={({ id }) => id}>
          {#snippet headline(call)}
            <a class="target" href={to.calls({ failures: true, call: call.id })} aria-label={targetOf(call)}>
              <Name name={targetOf(call)} />
            </a>
          {/snippet}
          {#snippet detail(call)}
            {call.agent ?? 'unknown'} · {call.problem} · <Time at={call.at} />
          {/snippet}
          {#snippet aside(call)}<StatusBadge {call} />{/snippet}
        </Feed>
      {:else}
        <Empty title="No failed call is on record" />
      {/if}
    {/snippet}
  </Loaded>
</Card>

<style>
  .target {
    color: var(--text);
    font-weight: 500;
    text-decoration: none;
  }
</style>
