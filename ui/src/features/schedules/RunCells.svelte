<!-- @component One run, as the cells of a row. Its output unfolds. -->
<script lang="ts">
  import type { Run } from '#api';
  import Badge from '#components/Badge.svelte';
  import Time from '#components/Time.svelte';
  import { duration, moment } from '#lib/format';
  import { indent } from '#lib/json';
  import { to } from '#lib/router';
  import { gistOf, outcomeLabels } from './labels';

  const { name, run }: { name: string; run: Run } = $props();
  const outcome = $derived(outcomeLabels[run.outcome]);
  let open = $state(false);
</script>

<td class="muted"><Time at={run.started_at} /></td>
<td><Badge tone={outcome.tone}>{outcome.name}</Badge></td>
<td class="wide muted">{run.manual ? 'By hand' : 'Schedule'}</td>
<td class="wide muted">{run.version}</td>
<td>
  <details bind:open>
    <summary class={{ truncate: !open }}>
      {#if open}
        <span class="muted small">
          Version {run.version} ended with status {run.status}. The run was {run.manual ? 'asked for' : 'due'} on
          {moment(run.due_at)}.
        </span>
      {:else if run.output.trim()}
        <code>{gistOf(run, name)}</code>
      {:else}
        <span class="muted">No output</span>
      {/if}
    </summary>
    {#if open}<pre>{indent(run.output)}</pre>{/if}
  </details>
</td>
<td class="end">{run.outcome === 'interrupted' ? '–' : duration(run.duration_ms)}</td>
<td class="end small">
  <a href={to.calls({ q: run.request_id })}>Call</a>
  <a href={to.logsOf(name, run.request_id)}>Logs</a>
</td>

<style>
  td {
    vertical-align: baseline;
  }

  summary {
    padding: 4px 0;
    outline-offset: -2px;
    cursor: pointer;
  }

  summary::marker {
    color: var(--muted);
  }

  pre {
    margin-bottom: 4px;
  }

  [open] summary {
    white-space: normal;
  }

  a + a {
    margin-left: 6px;
  }
</style>
