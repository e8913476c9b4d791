<script lang="ts">
  import Trash from '@lucide/svelte/icons/trash';
  import { api, type PoolChange, type PoolView, type Upstreams } from '#api';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Card from '#components/Card.svelte';
  import LiveSelect from '#components/LiveSelect.svelte';
  import UpstreamLink from '#components/UpstreamLink.svelte';
  import { apiNames, pickOptions, picks } from '../../../features/models/labels';
  import Lineup from '../../../features/models/Lineup.svelte';
  import { capabilitiesUsing, routesUsing } from '../../../features/models/uses';
  import { removePool } from '../editing/actions';
  import Members from './Members.svelte';

  interface Props {
    pool: PoolView;
    all: Upstreams;
    reload: () => Promise<void>;
  }

  const { pool, all, reload }: Props = $props();
  const taken = $derived(routesUsing(pool, 'route', all.routes));
  const fallen = $derived(routesUsing(pool, 'fallback', all.routes));
  const scripted = $derived(routesUsing(pool, 'script', all.routes));
  const bound = $derived(capabilitiesUsing(pool));
  const note = $derived.by(() => {
    if (taken.length > 0) return `Takes ${taken.join(', ')}`;
    return pool.uses.length === 0 ? 'No route names it' : undefined;
  });

  async function change(what: PoolChange) {
    await api.setPool(pool.name, what).finally(reload);
  }
</script>

<Card title={pool.name} {note} flush>
  {#snippet actions()}
    <LiveSelect
      label="How {pool.name} picks"
      title={picks[pool.pick].meaning}
      options={pickOptions}
      value={pool.pick}
      save={(pick) => change({ pick })}
    />
    <Button
      small
      variant="quiet"
      icon={Trash}
      label="Remove the pool {pool.name}"
      onclick={() => removePool(pool, all.routes)}
    />
  {/snippet}

  <Members
    {pool}
    upstreams={all.items}
    save={(upstreams) => change({ upstreams, base_upstreams: pool.upstreams })}
  />
  <dl class="small">
    {#each pool.lineups as lineup (lineup.api)}
      <dt class="muted">{apiNames[lineup.api]} calls</dt>
      <dd><Lineup {lineup} upstreams={all.items} /></dd>
    {/each}
    {#if fallen.length > 0}
      <dt class="muted">Fallback for</dt>
      <dd>{fallen.join(', ')}</dd>
    {/if}
    {#if scripted.length > 0}
      <dt class="muted">Named by</dt>
      <dd>the route for {scripted.join(', ')}</dd>
    {/if}
    {#if bound.length > 0}
      <dt class="muted">Used by</dt>
      <dd>
        {#each bound as name, index (name)}{index > 0 ? ', ' : ''}<CapabilityLink {name} />{/each}
      </dd>
    {/if}
    {#if pool.light}
      <dt class="muted">A long queue</dt>
      <dd>overflows to <UpstreamLink name={pool.light} /></dd>
    {/if}
  </dl>
</Card>

<style>
  dl {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    gap: 6px 14px;
    padding: 10px 14px;
    background: var(--sunken);
    line-height: 20px;
  }
</style>
