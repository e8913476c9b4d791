<script lang="ts">
  import type { Status } from '#api';
  import Card from '#components/Card.svelte';
  import Feed from '#components/Feed.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Sentence from '#components/Sentence.svelte';
  import UpstreamLink from '#components/UpstreamLink.svelte';
  import { compact, count, date, duration, plural } from '#lib/format';
  import { to } from '#lib/router';
  import { stateReason } from '../../features/models/labels';
  import { liveUpstreams } from '../../features/models/live.svelte';
  import UpstreamBadge from '../../features/models/UpstreamBadge.svelte';

  const { totals, since }: { totals: Status['totals']; since: number } = $props();
  const upstreams = liveUpstreams();
</script>

<Card
  title="Models"
  note="{plural(totals.model_calls, 'call')} since {date(since)}, {count(totals.model_failures)} failed"
  flush
>
  {#snippet actions()}<a class="small" href={to.models}>All upstreams</a>{/snippet}
  <Loaded live={upstreams} what="the upstreams">
    {#snippet children({ items })}
      {const troubledFirst = $derived(items.toSorted((a, b) => Number(!a.reason) - Number(!b.reason)))}
      <Feed items={troubledFirst.slice(0, 3)} key={({ name }) => name}>
        {#snippet headline({ name })}<UpstreamLink {name} />{/snippet}
        {#snippet detail(upstream)}
          {const { queue, latency, tokens_today } = $derived(upstream)}
          {const reason = $derived(stateReason(upstream))}
          {#if reason}
            <Sentence text={reason} />
          {:else}
            {count(queue.in_flight)} in flight ·
            {#if latency.p50_ms != null}p50 {duration(latency.p50_ms)} ·{/if}
            {compact(tokens_today)} tokens today
          {/if}
        {/snippet}
        {#snippet aside(upstream)}<UpstreamBadge {upstream} />{/snippet}
      </Feed>
    {/snippet}
  </Loaded>
</Card>
