<!-- @component A strip of headline numbers. -->
<script lang="ts" module>
  export interface Figure {
    label: string;
    /** Absent while it loads. */
    value: string | undefined;
    note?: string;
  }
</script>

<script lang="ts">
  const { figures }: { figures: Figure[] } = $props();
</script>

<dl>
  {#each figures as { label, value, note } (label)}
    <div>
      <dt class="muted small truncate">{label}</dt>
      <dd class="value truncate">{value ?? '–'}</dd>
      <dd class="note muted small truncate" title={note}>{note}</dd>
    </div>
  {/each}
</dl>

<style>
  dl {
    display: grid;
    flex: none;
    grid-auto-columns: minmax(0, 1fr);
    grid-auto-flow: column;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--raised);
  }

  div {
    padding: 10px 14px;
  }

  div + div {
    border-left: 1px solid var(--line);
  }

  .value {
    font-size: 20px;
    font-variant-numeric: tabular-nums;
    font-weight: 600;
    letter-spacing: -0.02em;
    line-height: 28px;
  }

  .note {
    min-height: 18px;
  }
</style>
