<!-- @component What becomes of one entry: its name here, what will run, and the secrets that its keys become. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { ServerChange } from '#api';
  import Badge from '#components/Badge.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { revealed } from '#lib/revealed';
  import { actionLabels } from './labels';

  /** `children` names the entry. With no `change`, nothing becomes of it. */
  const { change, children }: { change: ServerChange | undefined; children: Snippet } = $props();
</script>

<li>
  <div class="row">
    {@render children()}
    {#if change}
      {const { tone, label } = $derived(actionLabels[change.action])}
      {#if change.name && change.name !== change.entry}<span class="muted">here as {change.name}</span>{/if}
      <span class="fate row"><Badge {tone}>{label}</Badge></span>
    {/if}
  </div>
  {#if change?.action === 'left'}
    <p class="muted small"><Sentence text={change.about} /></p>
  {:else if change}
    <p><code dir="ltr">{revealed(change.about)}</code></p>
    {#if change.secrets.length > 0}
      <p class="muted small">
        {change.secrets.length > 1 ? 'Its keys become the secrets' : 'Its key becomes the secret'}
        <code>{change.secrets.join(', ')}</code>.
      </p>
    {/if}
  {/if}
</li>

<style>
  li {
    display: grid;
    gap: 2px;
    padding: 8px 12px;
    border-radius: var(--radius);
    background: var(--hover);
  }

  li:not(:first-child) {
    margin-top: 4px;
  }

  .fate {
    flex: none;
    margin-left: auto;
  }
</style>
