<!-- @component A short list of two-line items, for a card that sums up a screen. -->
<script lang="ts" generics="Item">
  import type { Snippet } from 'svelte';

  interface Props {
    items: Item[];
    key: (item: Item) => string | number;
    headline: Snippet<[Item]>;
    detail: Snippet<[Item]>;
    aside: Snippet<[Item]>;
  }

  const { items, key, headline, detail, aside }: Props = $props();
</script>

<ul>
  {#each items as item (key(item))}
    <li class="row">
      <div class="grow">
        <p class="truncate">{@render headline(item)}</p>
        <p class="truncate muted small">{@render detail(item)}</p>
      </div>
      <span class="muted small">{@render aside(item)}</span>
    </li>
  {/each}
</ul>

<style>
  li {
    gap: 16px;
    padding: 7px 14px;
  }

  li + li {
    border-top: 1px solid var(--line);
  }
</style>
