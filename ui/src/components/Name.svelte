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
  <!-- The parts are only drawn. As text, they would be read aloud and copied with breaks between them. -->
  <span class="name" title={name}>
    <span class="parts" aria-hidden="true">
      {#if prefix}<span class="prefix truncate" data-text={prefix}></span>{/if}
      <span class="truncate" data-text={letters.slice(0, -TAIL).join('')}></span>
      <span class="tail" data-text={letters.slice(-TAIL).join('')}></span>
    </span><span class="text">{name}</span>
  </span>
{:else}{#if prefix}<span class="prefix">{prefix}</span>{/if}{rest}{/if}

<style>
  .name {
    display: inline-grid;
    grid-template-columns: minmax(0, auto);
    min-width: 0;
    max-width: 100%;
    text-decoration: inherit;
  }

  .parts {
    display: flex;
    grid-area: 1 / 1;
  }

  .parts > span::before {
    content: attr(data-text);
    white-space: pre;
  }

  .text {
    grid-area: 1 / 1;
    overflow: hidden;
    color: transparent;
    white-space: pre;
  }

  /* It gives way first, down to a few letters. */
  .parts > .prefix {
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
