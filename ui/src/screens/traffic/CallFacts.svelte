<script lang="ts">
  import type { TrafficCall, TrafficDetail } from '#api';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import CopyButton from '#components/CopyButton.svelte';
  import UpstreamLink from '#components/UpstreamLink.svelte';
  import { count, duration, moment } from '#lib/format';
  import { to } from '#lib/router';
  import { serverTarget } from '#lib/targets';
  import { layerLabels } from '../../features/layers/labels';
  import { triggers } from '../../features/traffic/labels';

  const { call }: { call: TrafficCall & Partial<TrafficDetail> } = $props();
  const {
    capability,
    version,
    layer,
    total_ms: total,
    input_tokens: input,
    output_tokens: output,
  } = $derived(call);
  const path = $derived(capability ? `/run/${capability}${call.path}` : call.path);
</script>

<dl>
  <dt>Request</dt>
  <dd><code>{call.method} {path}</code></dd>
  <dt>Request id</dt>
  <dd class="id row">
    <code>{call.request_id}</code><CopyButton text={call.request_id} what="the request id" />
  </dd>
  <dt>Agent</dt>
  <dd>{call.agent ?? 'Unknown, since it had no valid token'}</dd>
  {#if capability && call.trigger}
    {const { name, tab } = $derived(triggers[call.trigger])}
    <dt>Started by</dt>
    <dd><a href={to.capability(capability, tab)}>Its {name.toLowerCase()}</a></dd>
  {/if}
  {#if capability && serverTarget(capability)}
    <dt>Tool</dt>
    <dd class="row"><CapabilityLink name={capability} /></dd>
  {:else if capability && version}
    <dt>Capability</dt>
    <dd class="row">
      <CapabilityLink name={capability} /> <span class="aside muted">version {version}</span>
    </dd>
  {/if}
  {#if call.pool}
    <dt>Pool</dt>
    <dd><a href={to.pools}>{call.pool}</a></dd>
  {/if}
  {#if call.upstream}
    <dt>Upstream</dt>
    <dd class="row"><UpstreamLink name={call.upstream} /></dd>
  {/if}
  <dt>When</dt>
  <dd>{moment(call.at)}</dd>
  <dt>Took</dt>
  <dd>
    {duration(call.duration_ms)}
    {#if total && total - call.duration_ms >= 5}<span class="muted">
        to begin, {duration(total)} in all
      </span>{/if}
  </dd>
  {#if input || output}
    <dt>Tokens</dt>
    <dd>{count(input ?? 0)} in, {count(output ?? 0)} out</dd>
  {/if}
  {#if call.code}
    <dt>Error code</dt>
    <dd><code>{call.code}</code></dd>
  {/if}
  {#if layer}
    <dt>Layer</dt>
    <dd><a href={layer === 'scheduler' ? to.evictions : to.layer(layer)}>{layerLabels[layer].name}</a></dd>
  {/if}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: 76px minmax(0, 1fr);
    align-items: baseline;
    gap: 5px 12px;
  }

  dt {
    color: var(--muted);
  }

  .id {
    gap: 2px;
    margin-block: -4px;
  }

  .aside {
    flex: none;
  }
</style>
