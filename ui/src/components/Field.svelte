<!-- @component A label and a hint around a control, which takes the attributes that tie the three together. -->
<script lang="ts" module>
  export interface Control {
    id: string;
    'aria-describedby': string | undefined;
  }
</script>

<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    label: string;
    /** A word or two beside the label. */
    note?: string;
    hint?: string;
    /** Takes the hint's place. */
    problem?: string;
    children: Snippet<[Control]>;
  }

  const { label, note, hint, problem, children }: Props = $props();
  const below = $derived(problem ?? hint);
  const id = $props.id();
</script>

<div>
  <span class="row small">
    <label for={id}>{label}</label>
    {#if note}<span class="muted">{note}</span>{/if}
  </span>
  {@render children({ id, 'aria-describedby': below && `${id}-hint` })}
  {#if below}<p class={['muted small', { problem }]} id="{id}-hint">{below}</p>{/if}
</div>

<style>
  div {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 4px;
    overflow-wrap: anywhere;
  }

  .problem {
    color: var(--bad);
  }

  label {
    font-weight: 500;
  }

  p {
    line-height: 1.4;
  }
</style>
