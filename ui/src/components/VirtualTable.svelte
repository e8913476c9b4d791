<!--
@component A table of any length whose rows can be selected. Only those in sight are drawn.
It is one tab stop, which keeps the focus and points at a row, since a row may be gone at the next scroll.
-->
<script lang="ts" generics="Item extends object">
  import { untrack, type Snippet } from 'svelte';
  import ColumnHeads from './ColumnHeads.svelte';
  import type { Column, RowSelection, Sorting } from './types';

  interface Props {
    label: string;
    columns: Column[];
    total: number;
    /** Undefined until that row has been read. */
    at: (index: number) => Item | undefined;
    /** Undefined unless that row has been read. */
    indexOf: (key: string) => number | undefined;
    key: (item: Item) => string;
    /** Draws one item's cells, with `tabindex` for the controls in them. */
    row: Snippet<[Item, number]>;
    /** The first row in sight. The table opens there. */
    first: number;
    /** The key of the row that the keyboard points at. The cursor goes wherever that row does. */
    current: string | undefined;
    selection: RowSelection;
    sorting?: Sorting;
    onsort?: (by: string) => void;
    onopen: (item: Item) => void;
  }

  let {
    label,
    columns,
    total,
    at,
    indexOf,
    key,
    row,
    first = $bindable(),
    current = $bindable(),
    selection,
    sorting,
    onsort,
    onopen,
  }: Props = $props();

  const ROW = 40;
  const HEAD = 34;
  /** Drawn beyond each edge, so that a scroll shows no gap. */
  const SPARE = 6;

  const id = $props.id();
  let scroller: HTMLElement;
  let grid: HTMLElement;
  let height = $state(0);
  let focused = $state(false);
  /** Stands in while the current row is not known, or has left the list. */
  let pointed = $state(first);
  /** How far from the cursor the range that is being selected with Shift begins. */
  let reach: number | undefined;

  const found = $derived(current === undefined ? undefined : indexOf(current));
  const cursor = $derived(found ?? Math.min(pointed, total - 1));
  const inSight = $derived(Math.max(1, Math.floor((height - HEAD) / ROW)));
  const from = $derived(Math.max(0, Math.min(first, total - inSight) - SPARE));
  const until = $derived(Math.min(total, from + inSight + 2 * SPARE));
  const drawn = $derived(Array.from({ length: until - from }, (_, offset) => from + offset));

  $effect(() => {
    if (Math.floor(scroller.scrollTop / ROW) === first) return;
    scroller.scrollTop = first * ROW;
    pointed = first;
  });

  $effect(() => {
    if (found !== undefined) return void (pointed = found);
    const item = at(cursor);
    if (item && focused) current = key(item);
    else if (current === undefined && !focused) pointed = untrack(() => first);
  });

  function point(index: number, extend: boolean) {
    const anchor = Math.max(0, cursor + (reach ?? 0));
    pointed = Math.max(0, Math.min(index, total - 1));
    const item = at(pointed);
    current = item && key(item);
    const range = [Math.min(anchor, pointed), Math.max(anchor, pointed) + 1] as const;
    if (extend && reach === undefined) selection.addRange(...range);
    else if (extend) selection.moveRange(...range);
    reach = extend ? anchor - pointed : undefined;
    const top = pointed * ROW;
    scroller.scrollTop = Math.max(top + ROW + HEAD - height, Math.min(scroller.scrollTop, top));
    noteScroll();
  }

  function noteScroll() {
    first = Math.floor(scroller.scrollTop / ROW);
  }

  function press(event: KeyboardEvent) {
    const item = at(cursor);
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: inSight,
      PageUp: -inSight,
      End: total,
      Home: -total,
    };
    const onTable = event.target === grid;
    if (event.key in steps) {
      grid.focus({ preventScroll: true });
      point(cursor + steps[event.key as keyof typeof steps], event.shiftKey);
    } else if (event.key === 'a' && (event.ctrlKey || event.metaKey)) selection.addRange(0, total);
    else if (event.key === 'Escape') selection.clear();
    else if (event.key === ' ' && onTable && item) selection.toggle(key(item));
    else if (event.key === 'Enter' && onTable && item) onopen(item);
    else return;
    if (!(event.key in steps)) reach = undefined;
    event.preventDefault();
  }

  function click(event: MouseEvent, index: number, item: Item) {
    const target = event.target as Element;
    if (!event.shiftKey) current = key(item);
    if (target.closest('a, button')) return;
    if (event.shiftKey || target.closest('.pick')) {
      // The box shows the selection, and a range is selected only once it has been read.
      if (event.shiftKey) event.preventDefault();
      else selection.toggle(key(item));
      point(index, event.shiftKey);
    } else if (getSelection()?.isCollapsed !== false) onopen(item);
  }
</script>

<!-- Stands for rows that are not drawn, so that the scroll bar is true. -->
{#snippet gap(rows: number)}
  {#if rows > 0}<tr aria-hidden="true" style:--row="{rows * ROW}px"><td></td></tr>{/if}
{/snippet}

<div class="table" bind:this={scroller} bind:clientHeight={height} onscroll={noteScroll}>
  <table
    role="grid"
    tabindex="0"
    aria-label={label}
    aria-rowcount={total + 1}
    aria-multiselectable="true"
    aria-activedescendant={cursor >= from && cursor < until ? `${id}-${cursor}` : undefined}
    style:--row="{ROW}px"
    onkeydown={press}
    onfocus={() => (focused = true)}
    onblur={() => (focused = false)}
    bind:this={grid}
  >
    <thead>
      <tr aria-rowindex={1}>
        <th scope="col" class="pick">
          <input
            type="checkbox"
            aria-label="Select all"
            checked={selection.size >= total}
            indeterminate={selection.size > 0 && selection.size < total}
            onchange={() => (selection.size > 0 ? selection.clear() : selection.addRange(0, total))}
          />
        </th>
        <ColumnHeads {columns} {sorting} {onsort} />
      </tr>
    </thead>
    <tbody>
      {@render gap(from)}
      {#each drawn as index (index)}
        {const item = $derived(at(index))}
        {const selected = $derived(item !== undefined && selection.has(key(item)))}
        <tr
          id="{id}-{index}"
          class={{ cursor: index === cursor }}
          aria-rowindex={index + 2}
          aria-selected={selected}
          onclick={(event) => item && click(event, index, item)}
        >
          {#if item}
            <!-- A click that began on one item must not end on another. -->
            {#key key(item)}
              <td class="pick">
                <input type="checkbox" tabindex="-1" aria-label="Select {key(item)}" checked={selected} />
              </td>
              {@render row(item, index === cursor ? 0 : -1)}
            {/key}
          {:else}
            <td></td>
            {#each columns as { label, wide }, column (label)}
              <td class={{ wide }}>
                {#if column === 0}<i role="img" aria-label="Loading"></i>{/if}
              </td>
            {/each}
          {/if}
        </tr>
      {/each}
      {@render gap(total - until)}
    </tbody>
  </table>
</div>

<style>
  div.table {
    flex: 1 1 0;
    overflow: hidden auto;
    overflow-anchor: none;
  }

  table {
    outline: none;
  }

  tbody tr {
    cursor: pointer;
  }

  tbody tr > :global(td) {
    height: var(--row);
    padding-block: 0;
    border-top: none;
    border-bottom: 1px solid var(--line);
  }

  tbody tr[aria-selected='true'] {
    background: color-mix(in srgb, var(--accent-tint) 60%, var(--raised));
  }

  table:focus-visible .cursor {
    outline: 2px solid var(--accent);
    outline-offset: -2px;
  }

  .pick {
    width: 38px;
    text-overflow: clip;
    -webkit-user-select: none;
    user-select: none;
  }

  i {
    display: block;
    width: 40%;
    height: 10px;
    border-radius: 4px;
    background: var(--pressed);
  }
</style>
