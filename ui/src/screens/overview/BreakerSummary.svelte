<script lang="ts">
  import { api, Live } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Feed from '#components/Feed.svelte';
  import Loaded from '#components/Loaded.svelte';
  import { count } from '#lib/format';
  import { to } from '#lib/router';
  import BreakerBadge from '../../features/breakers/BreakerBadge.svelte';
  import { callerName, keyOf } from '../../features/breakers/labels';
  import NextProbe from '../../features/breakers/NextProbe.svelte';
  import TargetLink from '../../features/breakers/TargetLink.svelte';

  const breakers = new Live(api.breakers);
  const total = $derived(breakers.value?.length ?? 0);
  const tripped = $derived(breakers.value?.filter(({ state }) => state !== 'closed') ?? []);
  const failing = $derived(
    breakers.value?.filter(
      ({ state, consecutive_failures }) => state === 'closed' && consecutive_failures > 0,
    ) ?? [],
  );
  const troubled = $derived([...tripped, ...failing].slice(0, 2));
</script>

<Card
  title="Breakers"
  note={total > 0 ? `${count(total - tripped.length)} of ${count(total)} closed` : undefined}
  flush
>
  {#snippet actions()}<a class="small" href={to.breakerList} aria-label="All breakers">All</a>{/snippet}
  <Loaded live={breakers} what="the breakers">
    {#if troubled.length > 0}
      <Feed items={troubled} key={keyOf}>
        {#snippet headline(breaker)}<TargetLink {breaker} />{/snippet}
        {#snippet detail(breaker)}
          {#if breaker.state === 'closed'}{breaker.consecutive_failures} of {breaker.failure_threshold} failures
            in a row{:else}<NextProbe {breaker} />{/if}
          · {breaker.caller ? `called by ${callerName(breaker.caller)}` : 'upstream'}
        {/snippet}
        {#snippet aside(breaker)}<BreakerBadge {breaker} />{/snippet}
      </Feed>
    {:else}
      <Empty title="No breaker is open" />
    {/if}
  </Loaded>
</Card>
