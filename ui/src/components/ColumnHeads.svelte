<script lang="ts">
  import ArrowDown from '@lucide/svelte/icons/arrow-down';
  import ArrowUp from '@lucide/svelte/icons/arrow-up';
  import type { Column, Sorting } from './types';

  interface Props {
    columns: Column[];
    sorting?: Sorting;
    /** Given a column's `sort`. */
    onsort?: (by: string) => void;
  }

  const { columns, sorting, onsort }: Props = $props();
</script>

{#each columns as { label, width, unlabelled, end, wide, sort } (label)}
  {const order = $derived(sort && sorting?.by === sort ? sorting.order : undefined)}
  <th
    scope="col"
    class={{ end, wide }}
    style:width={typeof width === 'number' ? `${width}px` : width}
    aria-sort={order && (order === 'asc' ? 'ascending' : 'descending')}
  >
    {#if sort && onsort}
      {const Arrow = $derived(order === 'asc' ? ArrowUp : ArrowDown)}
      <button type="button" onclick={() => onsort(sort)}>
        {label}{#if order}<Arrow size={12} />{/if}
      </button>
    {:else}
      <span class={{ 'visually-hidden': unlabelled }}>{label}</span>
    {/if}
  </th>
{/each}

<style>
  button {
    display: inline-flex;
    align-items: center;
    gap: 3px;
    margin: 0 -4px;
    padding: 0 4px;
    border: none;
    border-radius: 4px;
    background: none;
    vertical-align: top;
    cursor: pointer;
  }

  .end button {
    flex-direction: row-reverse;
  }

  button:hover,
  [aria-sort] button {
    color: var(--text);
  }
</style>
