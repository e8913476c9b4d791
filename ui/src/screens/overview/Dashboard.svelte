<!-- @component The Overview below what needs the owner: the answers first, and then what stands behind them. -->
<script lang="ts">
  import { api, Live, type Servers, type Status } from '#api';
  import Answers from './answers/Answers.svelte';
  import BreakerSummary from './BreakerSummary.svelte';
  import TrafficCharts from './charts/TrafficCharts.svelte';
  import LatestEvictions from './LatestEvictions.svelte';
  import LatestFailures from './LatestFailures.svelte';
  import LayersSummary from './LayersSummary.svelte';
  import ModelsSummary from './ModelsSummary.svelte';
  import SlotsCard from './slots/SlotsCard.svelte';
  import Totals from './Totals.svelte';

  const { status, servers }: { status: Status; servers: Live<Servers> } = $props();
  const slots = new Live(api.slots);
</script>

<Answers {status} />
<div class="paging">
  <SlotsCard {slots} />
  <div class="beside">
    <BreakerSummary />
    <LatestEvictions />
  </div>
</div>
{#if servers.value?.items.length}
  <SlotsCard
    ofServers
    slots={{ value: servers.value.slots, failure: servers.failure, refresh: () => servers.refresh() }}
  />
{/if}
<TrafficCharts />
<div class="pair">
  <LatestFailures />
  {#if status.upstreams > 0}<ModelsSummary totals={status.totals} since={status.totals_since} />{/if}
</div>
<LayersSummary />
<Totals {status} />

<style>
  div {
    display: grid;
    gap: var(--gap);
  }

  /* The side lines up with the last of the three answers, where that leaves it room for a name. */
  .paging {
    grid-template-columns: minmax(0, 1fr) max(260px, (100% - 2 * var(--gap)) / 3);
  }

  .beside {
    grid-template: auto 1fr / minmax(0, 1fr);
  }

  .pair {
    grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr));
  }

  @container page (width < 600px) {
    .paging {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
