<script lang="ts">
  let { label, hint, checked = $bindable() }: { label: string; hint: string; checked: boolean } = $props();
</script>

<label>
  <input type="checkbox" bind:checked />
  <span>{label}</span>
  <span class="hint muted small">{hint}</span>
</label>

<style>
  label {
    display: grid;
    grid-template-columns: auto 1fr;
    align-items: center;
    gap: 0 8px;
    cursor: pointer;
  }

  input {
    width: 15px;
    height: 15px;
    margin: 0;
    accent-color: var(--accent-fill);
  }

  .hint {
    grid-column: 2;
  }
</style>
