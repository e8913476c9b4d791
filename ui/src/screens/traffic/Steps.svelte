<!-- @component A call's steps in order, each with its place in the call's time. -->
<script lang="ts">
  import type { TrafficDetail } from '#api';
  import Sentence from '#components/Sentence.svelte';
  import type { Tone } from '#components/types';
  import { duration, plural } from '#lib/format';
  import { outcomes, stepNames } from '../../features/traffic/labels';

  const { call }: { call: TrafficDetail } = $props();

  interface Line {
    name: string;
    message: string;
    tone: Tone;
    start: number;
    took?: number | null;
  }

  function ending({ status, upstream, outcome, steps, duration_ms: start }: TrafficDetail): Line {
    const { tone } = outcomes[outcome];
    if (outcome === 'cancelled') return { name: 'Hung up', message: 'It had no answer yet.', tone, start };
    const straight = steps.length === 0 && outcome === 'ok' ? ' Nothing stood in its way.' : '';
    const message = `The caller got ${status}${upstream ? ` from ${upstream}` : ''}.${straight}`;
    return { name: 'Answer', message, tone: status < 400 && outcome === 'failed' ? 'neutral' : tone, start };
  }

  const lines = $derived.by(() => {
    const steps = call.steps.map(({ kind, message, failed, start_ms, duration_ms }): Line => {
      const tone = failed ? 'bad' : 'neutral';
      return { name: stepNames[kind], message, tone, start: start_ms, took: duration_ms };
    });
    return [...steps, ending(call)].sort((a, b) => a.start - b.start);
  });
  const whole = $derived(Math.max(...lines.map(({ start, took }) => start + (took ?? 0)), 0.001));
</script>

<ol aria-label="Steps">
  {#each lines as { name, message, tone, start, took }, index (index)}
    <li data-tone={tone}>
      <p class="row">
        <strong class="grow">{name}</strong>
        <span class="muted small">{took == null ? `at ${duration(start)}` : duration(took)}</span>
        <span class="track">
          <i
            style:left="min({(start / whole) * 100}%, 100% - 4px)"
            style:width="{((took ?? 0) / whole) * 100}%"
          ></i>
        </span>
      </p>
      <p class="muted"><Sentence text={message} /></p>
    </li>
  {/each}
</ol>
{#if call.steps_left_out > 0}
  <p class="muted small">It took {plural(call.steps_left_out, 'more step')} than are kept.</p>
{/if}

<style>
  li {
    position: relative;
    padding-left: 18px;
  }

  li:not(:last-child) {
    padding-bottom: 10px;
  }

  li::before {
    content: '';
    position: absolute;
    top: 6px;
    left: 0;
    width: 7px;
    height: 7px;
    border-radius: 50%;
    background: var(--ink);
  }

  li:not(:last-child)::after {
    content: '';
    position: absolute;
    inset: 17px auto -2px 3px;
    border-left: 1px solid var(--line-strong);
  }

  strong {
    font-weight: 500;
  }

  span {
    flex: none;
    font-variant-numeric: tabular-nums;
  }

  .track {
    position: relative;
    width: 88px;
    height: 4px;
    border-radius: 2px;
    background: var(--pressed);
  }

  i {
    position: absolute;
    min-width: 4px;
    height: 100%;
    border-radius: inherit;
    background: var(--ink);
  }
</style>
