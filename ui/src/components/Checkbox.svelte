<script lang="ts">
  import Sentence from './Sentence.svelte';

  let { label, hint, checked = $bindable() }: { label: string; hint?: string; checked: boolean } = $props();
</script>

<label>
  <input type="checkbox" bind:checked />
  <span>{label}</span>
  {#if hint}<span class="hint muted small"><Sentence text={hint} /></span>{/if}
</label>

<style>
  label {
    display: grid;
    grid-template-columns: auto 1fr;
    align-items: center;
    gap: 0 8px;
    cursor: pointer;
  }

  .hint {
    grid-column: 2;
  }
</style>
