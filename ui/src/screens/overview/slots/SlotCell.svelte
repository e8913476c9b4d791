<script lang="ts">
  import type { Slot } from '#api';
  import { now } from '#lib/clock';
  import { serverTarget } from '#lib/targets';
  import { activity, intensity, memoryOf } from './activity';

  interface Props {
    resident: Slot;
    /** Its map's name for its radio buttons. */
    group: string;
    /** Large, with its name on it. */
    tile: boolean;
    victim: boolean;
    selected: boolean;
    onselect: () => void;
  }

  const { resident, group, tile, victim, selected, onselect }: Props = $props();

  /** A tile has little room, and names tend to differ at the end, so that is never cut. */
  const TAIL = 4;

  const copy = $derived(serverTarget(resident.capability));
  const [agent, name] = $derived(copy ? [copy.agent, copy.server] : resident.capability.split('--'));
  const doing = $derived(activity(resident));
  const note = $derived(doing ?? (victim ? 'next victim' : memoryOf(resident)));
  const fresh = $derived(intensity(resident, now()));
  const label = $derived(
    [resident.capability, resident.type, doing, victim && 'next victim'].filter(Boolean).join(', '),
  );
</script>

<div
  class={['cell', { tile, victim, selected, busy: doing }]}
  data-type={resident.type}
  style:--strength="{fresh}%"
>
  <input
    class="cover"
    type="radio"
    name={group}
    checked={selected}
    aria-label={label}
    title={label}
    onchange={onselect}
  />
  {#if tile}
    <strong aria-hidden="true">
      <span class="truncate">{name?.slice(0, -TAIL)}</span>{name?.slice(-TAIL)}
    </strong>
    <span class="muted small truncate" aria-hidden="true">
      {agent}{#if note}<span class={{ spare: agent }}>{agent && ' · '}{note}</span>{/if}
    </span>
  {/if}
</div>

<style>
  .cell {
    --colour: color-mix(in srgb, var(--type) var(--strength), var(--raised));
    position: relative;
    display: grid;
    aspect-ratio: 1;
    border-radius: 25%;
    background: var(--colour);
  }

  input {
    outline-offset: 3px;
  }

  input:hover {
    background: var(--pressed);
  }

  .victim {
    box-shadow:
      0 0 0 1px var(--raised),
      0 0 0 3px var(--text);
  }

  .selected:not(.tile) {
    box-shadow:
      0 0 0 1px var(--raised),
      0 0 0 3px var(--accent);
  }

  /* A call in flight. A still mark, since an animation would keep the window painting. */
  .busy:not(.tile)::before {
    content: '';
    width: 36%;
    height: 36%;
    margin: auto;
    border-radius: 50%;
    background: var(--raised);
  }

  .tile {
    align-content: center;
    min-width: 0;
    padding: 8px 10px 8px 27px;
    aspect-ratio: auto;
    border-radius: 8px;
    background: color-mix(in srgb, var(--colour) 15%, var(--raised));
  }

  strong {
    display: flex;
    min-width: 0;
    white-space: nowrap;
  }

  .tile::before {
    content: '';
    position: absolute;
    top: calc(50% - 14px);
    left: 11px;
    width: 9px;
    height: 9px;
    border-radius: 2.5px;
    background: var(--colour);
  }

  .tile.victim {
    box-shadow: 0 0 0 1px var(--muted);
  }

  .tile.selected {
    background: color-mix(in srgb, var(--type) 18%, var(--raised));
  }

  .tile.selected input {
    box-shadow: inset 0 0 0 2px var(--type);
  }

  .tile input:hover {
    background: var(--hover);
  }

  @container page (width < 800px) {
    .tile {
      padding-inline: 7px 4px;
      font-size: var(--small);
    }

    .tile::before {
      top: calc(50% + 4px);
      left: 7px;
    }

    .tile > span {
      padding-left: 14px;
    }

    .spare {
      display: none;
    }
  }
</style>
