<script lang="ts">
  import { untrack } from 'svelte';
  import { api, Live, type TrafficCall } from '#api';
  import Segmented from '#components/Segmented.svelte';
  import { updateFilter, type Filter } from './filter';

  const { filter, calls }: { filter: Filter; calls: TrafficCall[] } = $props();

  const MAX_TARGETS = 200;
  const known = new Live(api.agents);

  /** They only gather, so that a list which is open keeps what it offers. */
  let seen = $state.raw<string[]>([]);
  $effect(() => {
    const before = untrack(() => seen);
    const names = calls.flatMap(({ capability, upstream, pool }) => [capability, upstream, pool]);
    const after = choices([...before, ...names]);
    if (after.length > before.length && before.length < MAX_TARGETS) seen = after;
  });

  function choices(names: (string | null | undefined)[]): string[] {
    return [...new Set(names.filter((name) => typeof name === 'string'))].sort();
  }

  const agents = $derived(choices(['owner', filter.agent, ...(known.value ?? []).map(({ agent }) => agent)]));
</script>

<div class="row">
  <Segmented
    label="Outcome"
    options={[
      { value: false, label: 'All' },
      { value: true, label: 'Failures' },
    ]}
    bind:value={() => !!filter.failures, (failures) => updateFilter({ failures })}
  />
  <select
    aria-label="Kind"
    bind:value={() => filter.kind ?? '', (kind) => updateFilter({ kind: kind || undefined })}
  >
    <option value="">Any kind</option>
    <option value="capability">Capabilities and tools</option>
    <option value="model">Models</option>
  </select>
  <select aria-label="Agent" bind:value={() => filter.agent ?? '', (agent) => updateFilter({ agent })}>
    <option value="">Any agent</option>
    {#each agents as name (name)}<option>{name}</option>{/each}
  </select>
  <select
    class="target"
    aria-label="Target"
    bind:value={() => filter.target ?? '', (target) => updateFilter({ target })}
  >
    <option value="">Any target</option>
    {#each choices([...seen, filter.target]) as name (name)}<option>{name}</option>{/each}
  </select>
</div>

<style>
  select {
    flex: 0 1 124px;
    height: 28px;
  }

  .target {
    flex-basis: 190px;
  }
</style>
