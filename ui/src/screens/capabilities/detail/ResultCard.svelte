<script lang="ts">
  import type { CallResult, Failure } from '#api';
  import Badge from '#components/Badge.svelte';
  import Card from '#components/Card.svelte';
  import CopyButton from '#components/CopyButton.svelte';
  import Empty from '#components/Empty.svelte';
  import FailureNotice from '#components/FailureNotice.svelte';
  import Notice from '#components/Notice.svelte';
  import { duration } from '#lib/format';
  import { indent } from '#lib/json';
  import { to } from '#lib/router';

  interface Props {
    answer: CallResult | undefined;
    failure: Failure | undefined;
    /** The answer, if it is an error of the runtime's own. */
    refusal: Failure | undefined;
    waiting: boolean;
  }

  const { answer, failure, refusal, waiting }: Props = $props();

  const requestId = $derived(answer?.headers.find(([name]) => name === 'x-request-id')?.[1]);
  const toneOf = (status: number) => (status >= 500 ? 'bad' : status >= 400 ? 'warn' : 'good');
</script>

<Card title="Answer" note={answer && duration(answer.durationMs)} flush fill prose>
  {#snippet actions()}
    {#if requestId}<a class="small" href={to.calls({ q: requestId })}>Trace</a>{/if}
    {#if answer?.coldStart}<Badge tone="accent">Cold start</Badge>{/if}
    <span role="status">
      {#if answer}<Badge tone={toneOf(answer.status)}>{answer.status}</Badge>{/if}
    </span>
    {#if answer}<CopyButton text={answer.text} what="the answer" />{/if}
  {/snippet}

  <FailureNotice banner {failure} />
  {#if refusal?.remedy?.action}<FailureNotice banner failure={refusal} />{/if}
  {#if answer}
    {#if answer.cut}<Notice banner tone="neutral">
        The answer is long, so only its start was read.
      </Notice>{/if}
    <pre class={['body', { muted: !answer.text }]}>{indent(answer.text) || (waiting ? '' : 'No body.')}</pre>
    <details>
      <summary class="muted small">Headers</summary>
      <pre>{answer.headers.map((header) => header.join(': ')).join('\n')}</pre>
    </details>
  {:else if waiting}
    <Empty title="Waiting for the answer…" />
  {:else if !failure}
    <Empty title="Send a call to see its answer" text="It is a real call, made as the owner." />
  {/if}
</Card>

<style>
  .body {
    flex: 1 0 auto;
    padding: 10px 14px;
    font-size: 12.5px;
    line-height: 20px;
  }

  details {
    padding: 8px 14px;
    border-top: 1px solid var(--line);
  }

  summary {
    cursor: pointer;
  }
</style>
