<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Tone } from './types';

  const { tone = 'neutral', children }: { tone?: Tone; children: Snippet } = $props();
</script>

<span class="truncate" data-tone={tone}>{@render children()}</span>

<style>
  span {
    display: inline-block;
    flex: none;
    max-width: 100%;
    padding: 0 7px;
    border-radius: 5px;
    background: var(--tint);
    color: var(--ink);
    font: 500 var(--small) / 20px var(--sans);
    vertical-align: middle;
  }
</style>
