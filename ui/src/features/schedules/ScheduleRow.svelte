<!-- @component One schedule: its state, its next and last run, and what the owner can do with it. -->
<script lang="ts">
  import Pause from '@lucide/svelte/icons/pause';
  import Play from '@lucide/svelte/icons/play';
  import type { Snippet } from 'svelte';
  import { withoutAdvice, type ScheduleView } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import RemedyButton from '#components/RemedyButton.svelte';
  import Sentence from '#components/Sentence.svelte';
  import StateRow from '#components/StateRow.svelte';
  import Time from '#components/Time.svelte';
  import { count } from '#lib/format';
  import { to } from '#lib/router';
  import { pause, runNow } from './actions';
  import { gistOf, outcomeLabels, stateLabels } from './labels';

  interface Props {
    view: ScheduleView;
    current?: boolean;
    /** It has a request for the owner, which is drawn below it or, in a list, once it is `current`. */
    asks: boolean;
    /** The owner has asked for a run. */
    onrun?: () => void;
    /** What it is called here. */
    children: Snippet;
  }

  const { view, current, asks, onrun, children }: Props = $props();
  const { capability, paused, running, failures, next_at, last_run } = $derived(view);
  const { tone, name } = $derived(
    running ? ({ tone: 'accent', name: 'Running' } as const) : stateLabels[view.state],
  );
  // A pause needs no explaining, and a request explains itself.
  const reason = $derived(
    view.state === 'paused' || (view.state === 'waiting' && asks) ? undefined : view.reason,
  );
  const isFailing = $derived(failures > 0 && !!last_run);

  function run() {
    onrun?.();
    return runNow(capability);
  }
</script>

{#snippet why()}
  {#if reason}<p>
      <Sentence text={withoutAdvice(reason, view.remedy)} />
      <RemedyButton remedy={view.remedy} />
    </p>{/if}
  {#if isFailing}
    <p class="truncate">
      {failures > 1 ? `The last ${count(failures)} runs failed:` : 'The last run failed:'}
      <code class="muted">{last_run && gistOf(last_run, capability)}</code>
    </p>
  {/if}
{/snippet}

<StateRow label={capability} {current} why={(!!reason || isFailing) && why}>
  {#snippet state()}<Badge {tone}>{name}</Badge>{/snippet}
  {@render children()}
  {#snippet figures()}
    <div class="times">
      <p>
        {#if next_at}Next run <Time at={next_at} />{:else}<span class="muted">No next run</span>{/if}
      </p>
      <p class={last_run?.outcome === 'failed' ? 'failed' : 'muted'}>
        {#if last_run}
          {outcomeLabels[last_run.outcome].name} <Time at={last_run.started_at} />
        {:else}
          No runs here yet
        {/if}
      </p>
    </div>
  {/snippet}
  {#snippet actions()}
    {#if asks && current === false}
      <Button small label="Review the request of {capability}" href={to.schedule(capability)}>Review</Button>
    {:else}
      <Button small label="Run now: {capability}" busy={running} onclick={run}>Run now</Button>
    {/if}
    <Button
      small
      variant="quiet"
      icon={paused ? Play : Pause}
      label="{paused ? 'Resume' : 'Pause'} {capability}"
      title={paused ? 'Resume' : 'Pause'}
      onclick={() => pause(capability, !paused)}
    />
  {/snippet}
</StateRow>

<style>
  .times {
    --figure: 144px;
  }

  .failed {
    color: var(--bad);
  }
</style>
