<!-- @component One choice in a list of names, from edge to edge. They are radio buttons, so the arrow keys work. -->
<script lang="ts" generics="Item">
  import type { Snippet } from 'svelte';
  import Name from './Name.svelte';

  interface Props {
    label: string;
    items: Item[];
    /** The name that an item is shown and chosen by. */
    key: (item: Item) => string;
    chosen: string | undefined;
    onpick: (key: string) => void;
    /** A few quiet words after the name. */
    note: Snippet<[Item]>;
  }

  const { label, items, key, chosen, onpick, note }: Props = $props();
  const group = $props.id();
</script>

<div role="radiogroup" aria-label={label}>
  {#each items as item (key(item))}
    {const name = $derived(key(item))}
    <label class="row" title={name}>
      <input
        class="cover"
        type="radio"
        name={group}
        checked={name === chosen}
        onchange={() => onpick(name)}
      />
      <code class="truncate grow"><Name {name} /></code><span class="muted small">{@render note(item)}</span>
    </label>
  {/each}
</div>

<style>
  label {
    position: relative;
    height: 32px;
    padding: 0 14px;
    border-bottom: 1px solid var(--line);
  }

  label:hover {
    background: var(--sunken);
  }

  label:has(:checked) {
    background: var(--accent-tint);
  }

  input {
    outline-offset: -2px;
  }
</style>
