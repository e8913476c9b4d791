<!-- @component A label and a hint around a control, which takes the attributes that tie the three together. -->
<script lang="ts" module>
  export interface Control {
    id: string;
    'aria-describedby': string | undefined;
  }
</script>

<script lang="ts">
  import type { Snippet } from 'svelte';

  const { label, hint, children }: { label: string; hint?: string; children: Snippet<[Control]> } = $props();
  const id = $props.id();
</script>

<div>
  <label class="small" for={id}>{label}</label>
  {@render children({ id, 'aria-describedby': hint && `${id}-hint` })}
  {#if hint}<p class="muted small" id="{id}-hint">{hint}</p>{/if}
</div>

<style>
  div {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 4px;
  }

  label {
    font-weight: 500;
  }

  p {
    line-height: 1.4;
  }
</style>
