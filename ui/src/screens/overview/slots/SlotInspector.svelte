<script lang="ts">
  import { useStatus, type Slot } from '#api';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Time from '#components/Time.svelte';
  import { to } from '#lib/router';
  import { evict } from '../../../features/capabilities/actions';
  import { stop } from '../../../features/servers/actions';
  import { activity, memoryOf } from './activity';

  const { resident, empty, ofServers }: { resident: Slot | undefined; empty: boolean; ofServers?: boolean } =
    $props();

  const status = useStatus();
  const evicts = $derived(!!ofServers || status.value?.lru_enabled);
  const verb = $derived(ofServers ? 'Stop' : 'Evict');
</script>

<div class="row">
  {#if resident}
    {const doing = $derived(activity(resident))}
    <CapabilityLink name={resident.capability} />
    <span class="facts muted truncate">
      {[resident.type, memoryOf(resident)].filter(Boolean).join(' · ')} ·
      {#if doing}{doing}{:else if resident.prewarmed_at}prewarmed <Time
          at={resident.prewarmed_at}
        />{:else}used <Time at={resident.last_access} />{/if}
    </span>
    <Button small href={to.target(resident.capability)}>Inspect</Button>
    {#if evicts}<Button small onclick={() => (ofServers ? stop : evict)(resident.capability)}>
        {verb}
      </Button>{/if}
  {:else if empty}
    <span class="muted">
      Every slot is free. {ofServers ? 'A call to a tool' : 'A deploy or a call'} fills one.
    </span>
  {:else}
    <span class="muted">Select a slot to inspect{evicts ? ` or ${verb.toLowerCase()}` : ''} it.</span>
  {/if}
</div>

<style>
  div {
    height: 43px;
    padding: 0 14px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }

  .facts {
    flex: 1 1 auto;
  }
</style>
