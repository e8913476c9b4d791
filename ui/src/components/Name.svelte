<!-- @component A name on one line. Long ones tend to differ at the end, so it is cut in the middle. -->
<script lang="ts">
  /** `prefix` is the start of `name`, and is drawn quieter. */
  const { name, prefix = '' }: { name: string; prefix?: string } = $props();

  const WHOLE = 24;
  const TAIL = 12;

  const letters = $derived(Array.from(name.slice(prefix.length)));
  const cut = $derived(name.length > WHOLE ? Math.max(0, letters.length - TAIL) : letters.length);
</script>

{#snippet head()}{#if prefix}<span class="prefix">{prefix}</span>{/if}{letters
    .slice(0, cut)
    .join('')}{/snippet}

{#if cut < letters.length}
  <span class="name" title={name}>
    <span class="truncate">{@render head()}</span><span class="tail">{letters.slice(cut).join('')}</span>
  </span>
{:else}{@render head()}{/if}

<style>
  .name {
    display: inline-flex;
    min-width: 0;
    max-width: 100%;
    text-decoration: inherit;
  }

  .name > span {
    white-space: pre;
  }

  .tail {
    flex: none;
  }

  .prefix {
    color: var(--muted);
    font-weight: 400;
  }
</style>
