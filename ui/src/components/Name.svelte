<!-- @component A name on one line. Long ones tend to differ at the end, so it is cut in the middle. -->
<script lang="ts">
  /** `prefix` is the start of `name`, and is drawn quieter. */
  const { name, prefix = '' }: { name: string; prefix?: string } = $props();

  const WHOLE = 24;
  const TAIL = 10;

  const rest = $derived(name.slice(prefix.length));
  const letters = $derived(Array.from(rest));
</script>

{#if name.length > WHOLE}
  <span class="name" title={name}>
    {#if prefix}<span class="prefix truncate">{prefix}</span>{/if}<span class="truncate">
      {letters.slice(0, -TAIL).join('')}
    </span><span class="tail">{letters.slice(-TAIL).join('')}</span>
  </span>
{:else}{#if prefix}<span class="prefix">{prefix}</span>{/if}{rest}{/if}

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

  /* It gives way first, down to a few letters. */
  .name > .prefix {
    flex-shrink: 1000000;
    min-width: 3ch;
  }

  .tail {
    flex: none;
  }

  .prefix {
    color: var(--muted);
    font-weight: 400;
  }
</style>
