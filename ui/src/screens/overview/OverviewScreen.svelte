<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { useStatus } from '#api';
  import Button from '#components/Button.svelte';
  import CopyButton from '#components/CopyButton.svelte';
  import Figures from '#components/Figures.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Page from '#components/Page.svelte';
  import { count, date, percent, plural } from '#lib/format';
  import { to } from '#lib/router';
  import Alerts from '../../features/alerts/Alerts.svelte';
  import BreakerSummary from './BreakerSummary.svelte';
  import TrafficCharts from './charts/TrafficCharts.svelte';
  import FirstRun from './guide/FirstRun.svelte';
  import LatestEvictions from './LatestEvictions.svelte';
  import LayersSummary from './LayersSummary.svelte';
  import ModelsSummary from './ModelsSummary.svelte';
  import SlotCards from './slots/SlotCards.svelte';

  const status = useStatus();
  const url = $derived(status.value?.listener.url);
</script>

<Page title="Overview">
  {#snippet actions()}
    {#if url}
      <p class="address row">
        <span class="muted small">Proxy</span>
        <code>{url}</code>
        <CopyButton text={url} what="the proxy address" />
      </p>
    {/if}
    <Button icon={Plus} href={to.deploy}>New capability</Button>
  {/snippet}

  <Loaded live={status} what="the status">
    {#snippet children({ alerts, totals, totals_since, capabilities, agents, upstreams, eviction_count })}
      <!-- Trouble with Cloudflare has a banner of its own. -->
      <Alerts alerts={alerts.filter(({ code }) => code !== 'cloudflare')} />
      <FirstRun {capabilities} calls={totals.calls} {url}>
        <Figures
          figures={[
            { label: 'Capabilities', value: count(capabilities), note: plural(agents, 'agent') },
            { label: 'Capability calls', value: count(totals.calls), note: `since ${date(totals_since)}` },
            {
              label: 'Hit rate',
              value: percent(totals.hits, totals.hits + totals.cold_starts),
              note: plural(totals.cold_starts, 'cold start'),
            },
            {
              label: 'Failures',
              value: count(totals.failures),
              note:
                totals.failures > 0 ? `${percent(totals.failures, totals.calls)} of calls` : '5xx answers',
            },
            { label: 'Evictions', value: count(eviction_count), note: 'in all' },
          ]}
        />
        <SlotCards />
        <TrafficCharts />
        <LayersSummary />
        {#if upstreams > 0}<ModelsSummary {totals} since={totals_since} />{/if}
        <div class="pair">
          <LatestEvictions />
          <BreakerSummary />
        </div>
      </FirstRun>
    {/snippet}
  </Loaded>
</Page>

<style>
  .address {
    position: relative;
    height: var(--control);
    padding: 0 1px 0 10px;
    border-radius: var(--radius);
    background: var(--hover);
  }

  .pair {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(400px, 100%), 1fr));
    gap: var(--gap);
  }
</style>
