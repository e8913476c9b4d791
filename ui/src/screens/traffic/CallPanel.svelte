<!-- @component One call: why it failed, each step of its way, and what it logged. -->
<script lang="ts">
  import ChevronDown from '@lucide/svelte/icons/chevron-down';
  import ChevronUp from '@lucide/svelte/icons/chevron-up';
  import X from '@lucide/svelte/icons/x';
  import { onMount, tick } from 'svelte';
  import { api, Live, type TrafficCall } from '#api';
  import Button from '#components/Button.svelte';
  import Loaded from '#components/Loaded.svelte';
  import Name from '#components/Name.svelte';
  import Notice from '#components/Notice.svelte';
  import { replaceUrl } from '#lib/router';
  import { targetOf } from '../../features/traffic/labels';
  import StatusBadge from '../../features/traffic/StatusBadge.svelte';
  import CallDetail from './CallDetail.svelte';
  import CallFacts from './CallFacts.svelte';
  import { callHref } from './filter';

  /** `calls` are those of the list. */
  const { id, calls }: { id: number; calls: TrafficCall[] } = $props();

  const read = new Live(() => api.trafficCall(id), [api.trafficCall]);
  /** It stays on screen even if the runtime forgets it meanwhile. */
  let kept = $state.raw<typeof read.value>();
  $effect.pre(() => {
    if (read.value) kept = read.value;
  });

  const detail = $derived(kept?.id === id ? kept : undefined);
  const index = $derived(calls.findIndex((call) => call.id === id));
  const call = $derived(detail ?? calls[index]);
  const newer = $derived(index < 0 ? undefined : calls[index - 1]);
  const older = $derived(index < 0 ? undefined : calls[index + 1]);

  let heading: HTMLElement;
  const link = () => document.getElementById(`call-${id}`);
  // In a narrow window the list has given way, and with it what had the focus.
  onMount(() => {
    if (!link()?.offsetParent) heading.focus();
  });

  function close() {
    const row = link();
    addEventListener('hashchange', () => void tick().then(() => row?.focus()), { once: true });
    replaceUrl(callHref(undefined));
  }

  function escape({ key }: KeyboardEvent) {
    if (key === 'Escape' && !document.querySelector('dialog[open]')) close();
  }
</script>

<svelte:window onkeydown={escape} />

<section aria-label="Call">
  <header class="row">
    {#if call}<StatusBadge {call} />{/if}
    <h2 class="truncate grow" tabindex="-1" bind:this={heading}>
      <Name name={call ? targetOf(call) : 'Call'} />
    </h2>
    <div>
      <Button
        small
        variant="quiet"
        icon={ChevronUp}
        label="Newer call"
        repeats
        disabled={!newer}
        onclick={() => replaceUrl(callHref(newer?.id))}
      />
      <Button
        small
        variant="quiet"
        icon={ChevronDown}
        label="Older call"
        repeats
        disabled={!older}
        onclick={() => replaceUrl(callHref(older?.id))}
      />
      <Button small variant="quiet" icon={X} label="Close" title="Close (Esc)" onclick={close} />
    </div>
  </header>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="content" tabindex="0">
    {#if detail}
      <CallDetail call={detail} />
    {:else if read.failure?.code === 'not_found'}
      <Notice tone="neutral" title="This call is no longer kept.">
        Newer ones took its place, or the app has restarted. Failures are kept apart, and outlast a restart.
      </Notice>
      {#if call}<CallFacts {call} />{/if}
    {:else}
      <Loaded live={read} what="the call" />
    {/if}
  </div>
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    min-width: 0;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--raised);
  }

  header {
    flex: none;
    height: 42px;
    padding: 0 8px 0 14px;
    border-bottom: 1px solid var(--line);
  }

  header div {
    display: flex;
  }

  h2 {
    outline: none;
  }

  .content {
    position: relative;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    flex: 1;
    gap: 18px;
    padding: 14px;
    overflow: hidden auto;
    outline-offset: -2px;
    overflow-wrap: anywhere;
  }
</style>
