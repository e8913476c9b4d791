<script lang="ts">
  import { useStatus, type Upstreams } from '#api';
  import Card from '#components/Card.svelte';
  import Notice from '#components/Notice.svelte';
  import { amount, plural } from '#lib/format';
  import { concernOf, isNotShownByUpstreams } from '../../../features/alerts/alerts';
  import Concerns from '../../../features/alerts/Concerns.svelte';
  import ClientCard from './ClientCard.svelte';
  import UpstreamRow from './UpstreamRow.svelte';

  const { all }: { all: Upstreams } = $props();
  const status = useStatus();
  const url = $derived(status.value?.listener.url);
  const names = $derived(all.items.map(({ name }) => name));
  const alerts = $derived(status.value?.alerts.filter((alert) => isNotShownByUpstreams(alert, names)) ?? []);
</script>

{#if alerts.length > 0}<Concerns concerns={alerts.map(concernOf)} />{/if}
{#each all.cap_queues ?? [] as { spender, waiting, unit, reserved, left } (`${spender} ${unit}`)}
  <Notice tone="warn">
    A cap of the {spender} is holding back {plural(waiting, 'call')}: those in flight reserve
    {amount(reserved, unit)} of the {amount(left, unit)} left.
  </Notice>
{/each}

<div class="pair">
  <ClientCard api="openai" base={url && `${url}/v1`} {all} />
  <ClientCard api="anthropic" base={url} {all} />
</div>

<Card flush>
  <ul aria-label="Upstreams" style:--state="84px" style:--figure="clamp(76px, 10cqw, 120px)">
    {#each all.items as upstream (upstream.name)}<UpstreamRow {upstream} />{/each}
  </ul>
</Card>
{#if url}<p class="muted small">A Gemini client takes the same base URL as an Anthropic one.</p>{/if}

<style>
  .pair {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(290px, 100%), 1fr));
    gap: var(--gap);
  }
</style>
