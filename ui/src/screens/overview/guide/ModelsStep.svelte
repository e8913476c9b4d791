<script lang="ts">
  import type { ClientView } from '#api';
  import Button from '#components/Button.svelte';
  import { plural } from '#lib/format';
  import { to } from '#lib/router';
  import ConnectDialog from '../../../features/clients/ConnectDialog.svelte';
  import LocalServers from '../../../features/models/LocalServers.svelte';
  import Step from './Step.svelte';

  const { clients, upstreams }: { clients: ClientView[]; upstreams: number } = $props();

  const able = $derived(
    clients.filter(({ state, can_use_models }) => state === 'connected' && can_use_models),
  );
  const routed = $derived(able.find(({ models }) => models));
  const unrouted = $derived(routed ? undefined : able[0]);
  let target = $state.raw<ClientView>();
</script>

<Step number={3} title="Add its models" done={upstreams > 0 && !unrouted}>
  {#if upstreams === 0}
    Their calls get failover, caps and a count of their cost.
  {:else}
    <a href={to.models}>{plural(upstreams, 'upstream')}</a>
    {upstreams === 1 ? 'is' : 'are'} set up.
    {#if routed}
      {routed.title} sends its model calls here.
    {:else if unrouted}
      {unrouted.title} does not send its model calls here yet.
    {/if}
  {/if}
  {#snippet action()}
    {#if upstreams === 0}
      <Button small href={to.models}>Add an upstream</Button>
    {:else if unrouted}
      <Button small variant="primary" onclick={() => (target = unrouted)}>Send them here…</Button>
    {/if}
  {/snippet}
  {#snippet below()}<LocalServers />{/snippet}
</Step>

{#if target}<ConnectDialog {target} models onclose={() => (target = undefined)} />{/if}
