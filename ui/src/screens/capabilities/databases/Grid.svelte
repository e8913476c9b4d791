<!-- @component Rows of SQL. Unlike `Table`, it takes any columns, even of one name, and scrolls sideways. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { revealed } from '#lib/revealed';
  import { brief, type Cell, type Rows } from './cells';
  import ValueDialog from './ValueDialog.svelte';

  /** `children` stand below the columns' names when there are no rows. */
  const { label, columns, rows, children }: Rows & { label: string; children: Snippet } = $props();

  const numeric = $derived(
    columns.map((_, at) => rows.find((row) => row[at]?.kind !== 'null')?.[at]?.kind === 'number'),
  );
  let opened = $state.raw<{ column: string; cell: Cell }>();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (The keyboard has to be able to scroll it.) -->
<div class="table" role="group" aria-label={label} tabindex="0">
  <table class="mono">
    <thead>
      <tr>
        {#each columns as column, at (at)}<th scope="col" class={{ end: numeric[at] }} title={column}>
            {column}
          </th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each rows as row, index (index)}
        <tr>
          {#each row as cell, at (at)}
            {const { line, hasMore } = $derived(brief(cell))}
            <td class={{ end: numeric[at], special: cell.kind === 'null' || cell.kind === 'blob' }}>
              {#if hasMore}
                <button
                  type="button"
                  title="Show the value"
                  onclick={() => (opened = { column: columns[at] ?? '', cell })}
                >
                  {revealed(line)}
                </button>
              {:else}
                <span>{revealed(line)}</span>
              {/if}
            </td>
          {/each}
        </tr>
      {/each}
    </tbody>
  </table>
  {#if rows.length === 0}{@render children()}{/if}
</div>

{#if opened}<ValueDialog {...opened} onclose={() => (opened = undefined)} />{/if}

<style>
  .table {
    flex: 1 1 0;
    overflow: auto;
    outline-offset: -2px;
  }

  .table table {
    table-layout: auto;
  }

  .table th {
    max-width: 320px;
  }

  .table td {
    height: 32px;
  }

  .table :is(th, td) {
    padding-inline: 14px;
  }

  span,
  button {
    white-space: pre;
  }

  .special {
    color: var(--muted);
    font-style: italic;
  }

  button {
    padding: 0;
    border: none;
    background: none;
    text-decoration: underline dotted var(--muted);
    text-underline-offset: 3px;
    cursor: pointer;
  }
</style>
