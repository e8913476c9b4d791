<script lang="ts" generics="Item">
  import type { Snippet } from 'svelte';
  import ColumnHeads from './ColumnHeads.svelte';
  import type { Column } from './types';

  interface Props {
    label: string;
    columns: Column[];
    items: Item[];
    key: (item: Item) => string | number;
    /** Draws one item's cells. They are cut at one line, unless they carry the class `wrap`. */
    row: Snippet<[Item]>;
    /** The heading that an item stands under, such as its day. Not for a table with `wide` columns. */
    group?: (item: Item) => string;
  }

  const { label, columns, items, key, row, group }: Props = $props();
  const headings = $derived(group ? items.map(group) : []);
</script>

<div class="table">
  <table aria-label={label}>
    <thead><tr><ColumnHeads {columns} /></tr></thead>
    <tbody>
      {#each items as item, index (key(item))}
        {#if headings[index] !== headings[index - 1]}
          <tr class="group"><th colspan={columns.length}>{headings[index]}</th></tr>
        {/if}
        <tr>{@render row(item)}</tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  .group th {
    padding-block: 4px;
    background: var(--sunken);
  }
</style>
