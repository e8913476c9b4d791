<script lang="ts">
  import Zap from '@lucide/svelte/icons/zap';
  import { api, Live, type BreakerState } from '#api';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import Figures from '#components/Figures.svelte';
  import Loaded from '#components/Loaded.svelte';
  import { count } from '#lib/format';
  import { keyOf } from '../../features/breakers/labels';
  import { OPENS_ON } from '../../features/layers/labels';
  import { fillSettings } from '../../features/layers/rules';
  import BreakerRow from './BreakerRow.svelte';

  const { filter }: { filter: string } = $props();

  /** Open ones come first, so what is cut off is the least interesting. */
  const MAX_SHOWN = 100;

  const breakers = new Live(api.breakers);
  const opening = new Live(
    async () => fillSettings((await api.config()).effective)(`Each opens on ${OPENS_ON}`),
    [api.config],
  );

  const tally = (wanted: BreakerState) =>
    breakers.value && count(breakers.value.filter(({ state }) => state === wanted).length);
</script>

<Figures
  figures={[
    { label: 'Open', value: tally('open'), note: 'refusing calls' },
    { label: 'Half open', value: tally('half_open'), note: 'letting one probe through' },
    { label: 'Closed', value: tally('closed'), note: 'passing calls' },
  ]}
/>
<Card title="Breakers" note={opening.value} flush fill>
  <Loaded live={breakers} what="the breakers">
    {#snippet children(all)}
      {const wanted = $derived(filter.trim().toLowerCase())}
      {const found = $derived(
        all.filter(({ target, caller }) => target.toLowerCase().includes(wanted) || caller?.includes(wanted)),
      )}
      {#if all.length === 0}
        <Empty
          icon={Zap}
          title="No breakers yet"
          text="Each upstream has one, and a capability or an MCP server has one for each agent that calls it. It opens when calls keep failing."
        />
      {:else if found.length === 0}
        <Empty
          icon={Zap}
          title="No breaker matches"
          text="The filter looks at the names of capabilities, servers, upstreams and callers."
        />
      {:else}
        <ul aria-label="Breakers" style:--actions="172px" style:--figure="clamp(150px, 18cqw, 172px)">
          {#each found.slice(0, MAX_SHOWN) as breaker (keyOf(breaker))}<BreakerRow {breaker} />{/each}
        </ul>
        {#if found.length > MAX_SHOWN}
          <Empty title="And {count(found.length - MAX_SHOWN)} more" text="Filter by name to find one." />
        {/if}
      {/if}
    {/snippet}
  </Loaded>
</Card>
