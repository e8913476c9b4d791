<script lang="ts">
  import { act, api, call, type CallResult } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import CapabilityLink from '#components/CapabilityLink.svelte';
  import Copyable from '#components/Copyable.svelte';
  import { curl } from '#lib/curl';
  import { duration } from '#lib/format';
  import { to } from '#lib/router';
  import { hello } from '../../../features/examples/examples';
  import { guide } from './guide.svelte';
  import { hasAnswered, type Progress } from './progress';
  import Step from './Step.svelte';

  const { progress, url }: { progress: Progress; url: string | null | undefined } = $props();

  const { capability, call: latest } = $derived(progress);
  const agent = $derived(guide.issued?.agent ?? progress.agents[0]);
  const done = $derived(hasAnswered(progress));
  const serves = $derived(capability?.status === 'serving');
  const body = $derived(JSON.stringify(capability?.examples?.[0]) as string | undefined);
  const token = $derived(guide.issued?.agent === capability?.agent ? guide.issued?.token : undefined);
  let answer = $state.raw<CallResult & { of: string }>();

  const leaving = new AbortController();
  $effect(() => () => leaving.abort());

  async function send(name: string) {
    const what = { capability: name, method: body ? 'POST' : 'GET', suffix: '', body };
    try {
      for await (const partial of call(what, leaving.signal)) answer = { ...partial, of: name };
    } catch (thrown) {
      if (!leaving.signal.aborted) throw thrown;
    }
  }
</script>

<Step number={4} title="Try a first tool" {done}>
  {#if !capability}
    Ask your client for one, start with a greeting, or pick <a href={to.examples}>another example</a>.
  {:else}
    <CapabilityLink name={capability.capability} />
    {#if !serves}
      {capability.status === 'waiting' ? 'waits for your approval' : 'was refused'}, and takes no calls.
    {:else if done}
      is deployed, and has answered.
    {:else if latest}
      is deployed, but its last call ended with {latest.status}.
      <a href={to.calls({ call: latest.id })}>See why</a>
    {:else}
      is deployed. Call it from here, or {url && token ? 'from a terminal' : 'ask your client to'}.
    {/if}
  {/if}
  {#snippet action()}
    {#if !capability}
      <Button
        small
        variant={agent ? 'primary' : 'plain'}
        onclick={() => act(() => api.deploy({ ...hello, agent, base_version: 0 }))}
      >
        Deploy hello
      </Button>
    {:else if serves}
      <Button
        small
        variant={done ? 'plain' : 'primary'}
        onclick={() => act(() => send(capability.capability))}
      >
        Call it now
      </Button>
    {:else}
      <Button small variant="primary" href={to.capability(capability.capability)}>Review it</Button>
    {/if}
  {/snippet}
  {#snippet below()}
    {#if capability && serves && url && token}
      <Copyable
        text={curl({ url: `${url}/run/${capability.capability}`, token, body })}
        what="the curl line"
      />
    {/if}
    {#if answer && answer.of === capability?.capability}
      <p class="row" role="status">
        <Badge tone={answer.status < 400 ? 'good' : 'bad'}>{answer.status}</Badge>
        <code class="truncate">{answer.text}</code>
        <span class="muted small">{duration(answer.durationMs)}</span>
      </p>
    {/if}
  {/snippet}
</Step>

<style>
  span {
    flex: none;
  }
</style>
