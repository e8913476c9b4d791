<script lang="ts">
  import { onDestroy, untrack } from 'svelte';
  import { call, Failure, kept, pathOf, useStatus, type CallResult, type CapabilityDetail } from '#api';
  import Button from '#components/Button.svelte';
  import Copyable from '#components/Copyable.svelte';
  import Split from '#components/Split.svelte';
  import { curl } from '#lib/curl';
  import { isJson, json } from '#lib/json';
  import { MOD, shortcut } from '#lib/keys';
  import InputCard from './InputCard.svelte';
  import ResultCard from './ResultCard.svelte';

  const { capability }: { capability: CapabilityDetail } = $props();
  const status = useStatus();

  const typed = untrack(() => {
    const example = capability.examples?.[0] ?? (capability.code && !capability.schema ? undefined : {});
    const first =
      example === undefined ? { method: 'GET', body: '' } : { method: 'POST', body: json(example) };
    return kept(`try/${capability.capability}`, { ...first, suffix: '' });
  });
  const { method, suffix, body } = $derived(typed.value);

  const what = $derived({
    capability: capability.capability,
    method,
    suffix: suffix.trim(),
    body: method === 'GET' ? undefined : body,
  });

  let answer = $state.raw<CallResult>();
  let failure = $state.raw<Failure>();
  let running = $state.raw<AbortController>();

  const schema = $derived(JSON.stringify(capability.schema ?? null));
  // Only the runtime may offer the owner a button, and a capability cannot set this header.
  const refusal = $derived.by(() => {
    if (!answer?.headers.some(([name]) => name === 'x-sigil-error') || !isJson(answer.text)) return undefined;
    return Failure.fromBody(answer.status, JSON.parse(answer.text));
  });
  const invalidField = $derived(refusal?.code === 'invalid_input' ? refusal.field : undefined);

  async function send() {
    if (running) return;
    const { signal } = (running = new AbortController());
    answer = failure = undefined;
    try {
      for await (const partial of call(what, signal)) answer = partial;
    } catch (thrown) {
      if (!signal.aborted) failure = Failure.from(thrown);
    } finally {
      running = undefined;
    }
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void send();
  }

  onDestroy(() => running?.abort());
</script>

<svelte:window onkeydowncapture={shortcut('Enter', send)} />

<form class="row" onsubmit={submit}>
  <select aria-label="Method" bind:value={typed.value.method}>
    {#each ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] as choice (choice)}<option>{choice}</option>{/each}
  </select>
  <input
    class="mono"
    aria-label="Path and query"
    placeholder="/path?query, if any"
    spellcheck="false"
    bind:value={typed.value.suffix}
  />
  {#if running}<Button onclick={() => running?.abort()}>Stop</Button>{/if}
  {#if typed.edited}
    <Button variant="quiet" title="Back to the example" onclick={() => typed.reset()}>Reset</Button>
  {/if}
  <Button variant="primary" submit title="{MOD}+Enter" busy={!!running}>Send</Button>
</form>

<Split even>
  <!-- A reset gives another object, whose body the form has to read again. -->
  {#key typed.value}<InputCard
      {schema}
      {invalidField}
      note={method === 'GET' ? 'Not sent with GET' : undefined}
      bind:body={typed.value.body}
    />{/key}
  {#snippet side()}<ResultCard {answer} {failure} {refusal} waiting={!!running} />{/snippet}
</Split>

{#if status.value?.listener.url}
  <Copyable text={curl({ ...what, url: status.value.listener.url + pathOf(what) })} what="the curl line" />
{/if}

<style>
  select {
    flex: 0 0 96px;
  }
</style>
