<script lang="ts">
  import type { BodyHead, TrafficDetail } from '#api';
  import Name from '#components/Name.svelte';
  import Notice from '#components/Notice.svelte';
  import RemedyButton from '#components/RemedyButton.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { duration, timeOfDay } from '#lib/format';
  import { to } from '#lib/router';
  import { outcomes, reasonOf, targetOf } from '../../features/traffic/labels';
  import StatusBadge from '../../features/traffic/StatusBadge.svelte';
  import CallFacts from './CallFacts.svelte';
  import { callHref } from './filter';
  import Steps from './Steps.svelte';

  const { call }: { call: TrafficDetail } = $props();

  const reason = $derived(reasonOf(call));
  const { tone, name } = $derived(outcomes[call.outcome]);
  const levels = { debug: 'neutral', info: undefined, warn: 'warn', error: 'bad' } as const;
</script>

{#snippet body(title: string, head: BodyHead | null | undefined)}
  {#if head}
    <div>
      <h3>
        {title}
        {#if head.truncated}<span class="muted small">its beginning</span>{/if}
      </h3>
      {#if head.text == null}<p class="muted">It is not text.</p>{:else}<pre
          class="well">{head.text}</pre>{/if}
    </div>
  {/if}
{/snippet}

{#snippet remedy()}<RemedyButton remedy={call.remedy} />{/snippet}

{#if reason}
  <Notice
    tone={tone === 'bad' || tone === 'warn' ? tone : 'neutral'}
    title="{name}."
    actions={call.remedy?.action ? remedy : undefined}
  >
    <span class="reason"><Sentence text={reason} /></span>
  </Notice>
{/if}

<div>
  <h3>On the way</h3>
  <Steps {call} />
</div>

{#if call.logs.length > 0}
  <div>
    <h3>Logs</h3>
    <ol class="well" aria-label="Logs">
      {#each call.logs as { id, at, level, capability, message } (id)}
        <li class="log mono" data-tone={levels[level]}>
          <span class="muted">{timeOfDay(at)}</span>
          <pre>{#if capability !== call.capability}<span class="muted"
                >{capability}: </span>{/if}{message}</pre>
        </li>
      {/each}
    </ol>
  </div>
{/if}

{#if call.related.length > 0}
  <div>
    <h3>With the same request id</h3>
    <ul class="related">
      {#each call.related as other (other.id)}
        <li class="row">
          <StatusBadge call={other} />
          <a class="truncate grow" href={callHref(other.id)} aria-label={targetOf(other)}>
            <Name name={targetOf(other)} />
          </a>
          <span class="muted small">{duration(other.duration_ms)}</span>
        </li>
      {/each}
    </ul>
  </div>
{/if}

<div>
  <h3>Details</h3>
  <CallFacts {call} />
</div>

{@render body('Request body', call.request_body)}
{@render body('Response body', call.response_body)}
{#if !call.request_body && !call.response_body}
  <p class="muted small">
    No bodies were recorded. <a href={to.setting('traffic.')}>Settings</a> can keep the beginning of each.
  </p>
{/if}

<style>
  /* A server's failure quotes its standard error. */
  .reason {
    white-space: pre-line;
  }

  h3 {
    margin-bottom: 8px;
  }

  h3 span {
    margin-left: 4px;
    font-weight: 400;
  }

  .well {
    padding: 8px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
  }

  .log {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    gap: 10px;
  }

  .log[data-tone] {
    color: var(--ink);
  }

  .related {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
  }
</style>
