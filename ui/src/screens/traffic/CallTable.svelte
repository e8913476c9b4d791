<script lang="ts">
  import type { TrafficCall } from '#api';
  import Badge from '#components/Badge.svelte';
  import ColumnHeads from '#components/ColumnHeads.svelte';
  import Name from '#components/Name.svelte';
  import type { Column } from '#components/types';
  import { duration, moment, recentTime } from '#lib/format';
  import { navigate, replaceUrl } from '#lib/router';
  import { stepNames, targetOf, triggers } from '../../features/traffic/labels';
  import StatusBadge from '../../features/traffic/StatusBadge.svelte';
  import { callHref } from './filter';

  interface Props {
    calls: TrafficCall[];
    opened: number | undefined;
    /** The owner is aiming at a row, or is on one with the keyboard, so the rows must not move. */
    interacting: boolean;
  }

  let { calls, opened, interacting = $bindable() }: Props = $props();

  const AIMING_MS = 1500;
  const columns: Column[] = [
    { label: 'Time', width: 94 },
    { label: 'Status', width: 58 },
    { label: 'Agent', width: 116 },
    { label: 'Target' },
    { label: 'On the way', width: '31%', wide: true },
    { label: 'Took', width: 84, end: true },
  ];

  let aiming = $state(false);
  let keyboardFocused = $state(false);
  let timer: ReturnType<typeof setTimeout> | undefined;
  $effect(() => {
    interacting = aiming || keyboardFocused;
    return () => (interacting = false);
  });

  function aim() {
    aiming = true;
    clearTimeout(timer);
    timer = setTimeout(() => (aiming = false), AIMING_MS);
  }

  /** The rows are one tab stop. */
  let pointed = $state<number>();
  const stop = $derived((calls.find(({ id }) => id === (opened ?? pointed)) ?? calls[0])?.id);

  function press(event: KeyboardEvent & { currentTarget: HTMLElement }) {
    const row = event.currentTarget.closest('tr');
    const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
    const link = next?.querySelector('a');
    if (!link) return;
    event.preventDefault();
    link.focus();
    if (opened) replaceUrl(link.hash);
  }
</script>

<div class="table">
  <table aria-label="Calls" onpointermove={aim} onpointerleave={() => (aiming = false)}>
    <thead><tr><ColumnHeads {columns} /></tr></thead>
    <tbody>
      {#each calls as call (call.id)}
        <tr class={{ current: call.id === opened }} onclick={() => navigate(callHref(call.id))}>
          <td class="muted time" title={moment(call.at)}>{recentTime(call.at)}</td>
          <td class="status"><StatusBadge {call} /></td>
          <td class={{ muted: !call.agent }} title={call.agent}>{call.agent ?? 'unknown'}</td>
          <td>
            <div class="target row">
              <a
                class="truncate"
                id="call-{call.id}"
                href={callHref(call.id)}
                tabindex={call.id === stop ? 0 : -1}
                aria-label={targetOf(call)}
                aria-current={call.id === opened}
                onkeydown={press}
                onfocus={({ currentTarget }) => {
                  pointed = call.id;
                  keyboardFocused = currentTarget.matches(':focus-visible');
                }}
                onblur={() => (keyboardFocused = false)}
              >
                <Name name={targetOf(call)} />
              </a>
              {#if call.trigger}<Badge>{triggers[call.trigger].name}</Badge>{/if}
              {#if call.upstream}<span class="upstream muted truncate">on {call.upstream}</span>{/if}
              {#if call.problem}<span class={['problem muted small truncate', { told: opened }]}>
                  · {call.problem}
                </span>{/if}
            </div>
          </td>
          <td class="wide muted small">{call.decisions.map((kind) => stepNames[kind]).join(' → ')}</td>
          <td class="end">{duration(call.duration_ms)}</td>
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  tbody tr {
    cursor: pointer;
  }

  .table td {
    height: 34px;
    padding-block: 0;
  }

  .table tbody .current {
    background: color-mix(in srgb, var(--accent-tint) 60%, var(--raised));
  }

  tr:has(a:focus-visible) {
    outline: 2px solid var(--accent);
    outline-offset: -2px;
  }

  a {
    scroll-margin: 48px;
    outline: none;
    color: inherit;
    font-weight: 500;
    text-decoration: none;
  }

  .target {
    gap: 4px;
  }

  .upstream {
    flex-shrink: 4;
    min-width: 7ch;
  }

  .problem {
    flex: none;
  }

  /* Beside an open call there is little room, and the name matters more. */
  .told {
    flex: 1 1 0;
  }

  .time {
    font-variant-numeric: tabular-nums;
  }

  .table .status {
    text-overflow: clip;
  }
</style>
