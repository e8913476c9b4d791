<!-- @component One cell for each slot. The taken ones are radio buttons: one tab stop, and the arrow keys move. -->
<script lang="ts">
  import type { Slots } from '#api';
  import { count } from '#lib/format';
  import { to } from '#lib/router';
  import { assignCells } from './cells';
  import SlotCell from './SlotCell.svelte';

  let {
    label,
    slots,
    chosen = $bindable(),
  }: { label: string; slots: Slots; chosen: string | undefined } = $props();
  const group = $props.id();

  /** Up to here, cells are large enough for names. */
  const MAX_TILES = 16;
  /** Cells beyond this would only be wallpaper. */
  const MAX_CELLS = 1000;

  let assigned: (string | undefined)[] = [];
  const cells = $derived.by(() => {
    const residents = new Map(slots.items.map((slot) => [slot.capability, slot]));
    assigned = assignCells(assigned, [...residents.keys()], Math.min(slots.total_slots ?? 0, MAX_CELLS));
    return assigned.slice(0, MAX_CELLS).map((name) => (name === undefined ? undefined : residents.get(name)));
  });
  const tiles = $derived(cells.length <= MAX_TILES);
</script>

<div class={['map', { tiles, medium: !tiles && cells.length <= 128 }]} role="radiogroup" aria-label={label}>
  {#each cells as slot, index (slot?.capability ?? index)}
    {#if slot}
      <SlotCell
        resident={slot}
        {group}
        tile={tiles}
        victim={slot.capability === slots.next_victim}
        selected={slot.capability === chosen}
        onselect={() => (chosen = slot.capability)}
      />
    {:else}
      <span class="free muted small" aria-hidden="true">{tiles ? 'Free' : ''}</span>
    {/if}
  {/each}
</div>
{#if slots.items.length > MAX_CELLS}
  <p class="muted small">
    And {count(slots.items.length - MAX_CELLS)} more, under <a href={to.capabilities}>Capabilities</a>.
  </p>
{/if}

<style>
  p {
    padding: 0 14px 8px;
  }

  .map {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(clamp(8px, 1.3cqw, 14px), 1fr));
    flex: 1;
    align-content: start;
    gap: 3px;
    padding: 14px 14px 12px;
  }

  .medium {
    grid-template-columns: repeat(auto-fill, minmax(24px, 1fr));
    gap: 5px;
  }

  .tiles {
    grid-template-columns: repeat(auto-fit, minmax(max(min(160px, 30%), 20%), 1fr));
    align-content: stretch;
    gap: 8px;
  }

  .free {
    aspect-ratio: 1;
    border-radius: 25%;
    background: var(--hover);
  }

  .tiles .free {
    display: grid;
    place-items: center;
    min-height: 54px;
    aspect-ratio: auto;
    border: 1px dashed var(--line-strong);
    border-radius: 8px;
    background: none;
  }
</style>
