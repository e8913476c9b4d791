<script lang="ts">
  import History from '@lucide/svelte/icons/history';
  import type { BreakerView } from '#api';
  import Button from '#components/Button.svelte';
  import Meter from '#components/Meter.svelte';
  import StateRow from '#components/StateRow.svelte';
  import { count, plural } from '#lib/format';
  import { to } from '#lib/router';
  import { serverTarget } from '#lib/targets';
  import BreakerActions from '../../features/breakers/BreakerActions.svelte';
  import BreakerBadge from '../../features/breakers/BreakerBadge.svelte';
  import { callerName, HOOK_CALLER, nameOf } from '../../features/breakers/labels';
  import NextProbe from '../../features/breakers/NextProbe.svelte';
  import TargetLink from '../../features/breakers/TargetLink.svelte';

  const { breaker }: { breaker: BreakerView } = $props();

  const { caller, consecutive_failures: failures, failure_threshold: threshold } = $derived(breaker);
  const agent = $derived(caller && caller !== HOOK_CALLER ? caller : undefined);
  const closed = $derived(breaker.state === 'closed');
</script>

{#snippet why()}
  {#if !closed}
    <p class="row">
      <span class="grow"><span class="muted">Why it opened:</span> {breaker.reason}</span>
      <strong><NextProbe {breaker} /></strong>
    </p>
  {/if}
  {#if breaker.last_error && !breaker.reason?.includes(breaker.last_error)}
    <pre class="muted">{breaker.last_error}</pre>
  {/if}
  {#if breaker.last_error}
    <a class="small" href={to.calls({ target: breaker.target, agent, failures: !!caller })}>
      See the calls
    </a>
  {/if}
{/snippet}

<StateRow label={nameOf(breaker)} why={(!closed || (failures > 0 && !!breaker.last_error)) && why}>
  {#snippet state()}<BreakerBadge {breaker} />{/snippet}
  <p class="truncate"><TargetLink {breaker} /></p>
  <p class="truncate muted small">
    {#if caller}{serverTarget(breaker.target) ? 'Server' : `Version ${breaker.version}`}, called by {callerName(
        caller,
      )}{:else}Upstream, for every agent{/if}
  </p>
  {#snippet figures()}
    <div>
      <p>{count(failures)} of {count(threshold)} failures in a row</p>
      <Meter label="Failures in a row" value={failures} max={threshold} tone={closed ? 'warn' : 'bad'} />
      <p class="muted truncate">
        {count(breaker.window_failures)} of {plural(breaker.window_calls, 'recent call')} failed
      </p>
    </div>
  {/snippet}
  {#snippet actions()}
    <BreakerActions {breaker} />
    <Button
      small
      variant="quiet"
      icon={History}
      label="History of {nameOf(breaker)}"
      title="History"
      href={to.audit(undefined, breaker.target)}
    />
  {/snippet}
</StateRow>

<style>
  strong {
    flex: none;
    font-weight: 500;
  }

  a {
    justify-self: start;
  }

  pre {
    max-height: 54px;
    overflow: hidden;
  }
</style>
