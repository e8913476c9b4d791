<!-- @component What would happen to a call just now: who answers, who falls back, and who is out. -->
<script lang="ts">
  import type { Lineup, UpstreamView } from '#api';
  import Badge from '#components/Badge.svelte';
  import type { Tone } from '#components/types';
  import { to } from '#lib/router';

  const { lineup, upstreams }: { lineup: Lineup; upstreams: UpstreamView[] } = $props();
  const { answers, falls_back_to, out, restricted, translated } = $derived(lineup);

  const failing = $derived(upstreams.filter(({ state }) => state === 'failing').map(({ name }) => name));
  const isFailing = (name: string) => failing.includes(name);
  const verb = $derived.by(() => {
    if (answers.length > 1) return 'share';
    return answers.some(isFailing) ? 'is asked' : 'answers';
  });

  const noteOn = (name: string) =>
    [
      isFailing(name) && 'failing',
      translated.includes(name) && 'translated',
      restricted.includes(name) && 'for its own models',
    ]
      .filter(Boolean)
      .join(', ');
</script>

{#snippet group(before: string, names: string[], tone: Tone, after = '')}
  {#if names.length > 0}
    <span class="group">
      {#if before}<span class="muted">{before}</span>{/if}
      {#each names as name (name)}
        <a href={to.upstream(name)}><Badge tone={isFailing(name) ? 'warn' : tone}>{name}</Badge></a>
        {#if tone !== 'bad' && noteOn(name)}<span class="muted">({noteOn(name)})</span>{/if}
      {/each}
      {#if after}<span class="muted">{after}</span>{/if}
    </span>
  {/if}
{/snippet}

<p class="small">
  {#if answers.length > 0}
    {@render group('', answers, 'good', verb)}
  {:else if out.length > 0}
    <strong>Nobody answers</strong>
  {:else}
    <span class="muted">None in the pool takes this API</span>
  {/if}
  {#each falls_back_to as name (name)}{@render group('then', [name], 'neutral')}{/each}
  {@render group('', out, 'bad', out.length > 1 ? 'are out' : 'is out')}
</p>

<style>
  p,
  .group {
    display: flex;
    flex-wrap: wrap;
    gap: 4px 10px;
    min-width: 0;
    line-height: 20px;
  }

  .group {
    column-gap: 5px;
  }

  a {
    display: flex;
    min-width: 0;
    border-radius: 5px;
  }

  a:hover {
    text-decoration: none;
    box-shadow: 0 0 0 1px var(--line-strong);
  }

  strong {
    color: var(--bad);
    font-weight: 500;
  }
</style>
