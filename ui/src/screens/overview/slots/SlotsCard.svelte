<script lang="ts">
  import { useStatus, type Live, type Slots } from '#api';
  import Badge from '#components/Badge.svelte';
  import Card from '#components/Card.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Meter from '#components/Meter.svelte';
  import Name from '#components/Name.svelte';
  import TypeMark from '#components/TypeMark.svelte';
  import { bytes, count, plural } from '#lib/format';
  import { to } from '#lib/router';
  import { INTENSITIES } from './activity';
  import SlotInspector from './SlotInspector.svelte';
  import SlotMap from './SlotMap.svelte';

  interface Props {
    slots: Pick<Live<Slots>, 'value' | 'failure' | 'refresh'>;
    /** They are the MCP servers' slots, which are on this machine whatever the backend. */
    ofServers?: boolean;
  }

  const { slots, ofServers }: Props = $props();

  const status = useStatus();
  const backend = $derived(ofServers ? 'local' : (status.value?.backend ?? 'local'));
  let chosen = $state<string>();
  const selected = $derived(slots.value?.items.find(({ capability }) => capability === chosen));

  const usage = $derived.by(() => {
    if (!slots.value) return undefined;
    const { used_slots, total_slots } = slots.value;
    return `${count(used_slots)}${total_slots === null ? '' : ` of ${count(total_slots)}`} in use`;
  });
</script>

<Card title={ofServers ? 'Server slots' : 'Slots'} note={usage} flush>
  {#snippet actions()}
    {#if slots.value}
      {const { queued, memory_bytes: used, memory_budget_bytes: budget } = $derived(slots.value)}
      {#if queued > 0}<Badge tone="warn">{plural(queued, 'call')} waiting</Badge>{/if}
      {#if backend === 'local'}
        <span class="muted small">Memory {bytes(used)}{budget === null ? '' : ` of ${bytes(budget)}`}</span>
      {:else}
        <a class="small" href={to.backends}>On Cloudflare: {backend}</a>
      {/if}
      {#if budget !== null}
        <div class="memory">
          <Meter label="Memory" value={used} max={budget} tone={used > budget * 0.9 ? 'warn' : 'accent'} />
        </div>
      {/if}
    {/if}
  {/snippet}

  <Loaded live={slots} what="the slots">
    {#snippet children(value)}
      <SlotMap label={ofServers ? 'Server slot map' : 'Slot map'} slots={value} bind:chosen />
      <ul class="legend row muted small" aria-label="Legend">
        <li><TypeMark type="persistent" /></li>
        <li><TypeMark type="normal" /></li>
        <li><TypeMark type="ephemeral" /></li>
        <li class="row ages" title="A cell fades after a minute without use, after ten, and after an hour">
          <span class="row">
            {#each INTENSITIES as intensity (intensity)}<b style:opacity="{intensity}%"></b>{/each}
          </span>
          Fades when idle
        </li>
        {#if value.total_slots !== null}<li class="row truncate">
            <i></i>
            <span class="victim">Next victim{value.next_victim && ':'}</span>
            {#if value.next_victim}<span class="truncate"><Name name={value.next_victim} /></span>{/if}
          </li>{/if}
      </ul>
      <SlotInspector resident={selected} {ofServers} empty={value.items.length === 0} />
    {/snippet}
  </Loaded>
</Card>

<style>
  .memory {
    width: 72px;
  }

  @container page (width < 800px) {
    .memory {
      display: none;
    }
  }

  .legend {
    flex-wrap: wrap;
    gap: 2px 14px;
    padding: 0 14px 12px;
  }

  .legend .row {
    gap: 6px;
  }

  .victim,
  .ages {
    flex: none;
  }

  .ages .row {
    gap: 2px;
  }

  b {
    width: 9px;
    height: 9px;
    border-radius: 2.5px;
    background: var(--muted);
  }

  i {
    flex: none;
    width: 11px;
    height: 11px;
    border: 1px solid var(--text);
    border-radius: 3.5px;
  }
</style>
