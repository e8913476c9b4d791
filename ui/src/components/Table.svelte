<script lang="ts" generics="Item">
  import type { Snippet } from 'svelte';
  import type { Column } from './types';

  interface Props {
    label: string;
    columns: Column[];
    items: Item[];
    key: (item: Item) => string | number;
    /** Draws one item's cells. They are cut at one line, unless they carry the class `wrap`. */
    row: Snippet<[Item]>;
  }

  const { label, columns, items, key, row }: Props = $props();
</script>

<div>
  <table aria-label={label}>
    <thead>
      <tr>
        {#each columns as { label, width, unlabelled, end, wide } (label)}
          <th
            scope="col"
            class={{ end, wide }}
            style:width={typeof width === 'number' ? `${width}px` : width}
          >
            <span class={{ 'visually-hidden': unlabelled }}>{label}</span>
          </th>
        {/each}
      </tr>
    </thead>
    <tbody>
      {#each items as item (key(item))}
        <tr>{@render row(item)}</tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  div {
    container: table / inline-size;
    flex: none;
  }

  table {
    width: 100%;
    border-spacing: 0;
    table-layout: fixed;
  }

  th,
  table :global(td) {
    position: relative;
    padding: 6px 7px;
    overflow: hidden;
    text-align: start;
    text-overflow: ellipsis;
    white-space: nowrap;
  }

  th {
    position: sticky;
    top: 0;
    z-index: 1;
    height: 34px;
    border-bottom: 1px solid var(--line);
    background: var(--raised);
    color: var(--muted);
    font-size: var(--small);
    font-weight: 500;
  }

  table :global(td) {
    height: 41px;
  }

  tr + tr > :global(td) {
    border-top: 1px solid var(--line);
  }

  tr > :global(:first-child) {
    padding-left: 14px;
  }

  tr > :global(:last-child) {
    padding-right: 14px;
  }

  tbody tr:hover {
    background: var(--sunken);
  }

  table :global(.end) {
    font-variant-numeric: tabular-nums;
    text-align: end;
  }

  table :global(.wrap) {
    overflow-wrap: anywhere;
    white-space: normal;
  }

  @container table (width < 780px) {
    table :global(.wide) {
      display: none;
    }
  }
</style>
