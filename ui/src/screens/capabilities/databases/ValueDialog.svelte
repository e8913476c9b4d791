<!-- @component A value that is too long for its cell. -->
<script lang="ts">
  import Button from '#components/Button.svelte';
  import CopyButton from '#components/CopyButton.svelte';
  import Dialog from '#components/Dialog.svelte';
  import { bytes } from '#lib/format';
  import { indent } from '#lib/json';
  import type { Cell } from './cells';

  const { column, cell, onclose }: { column: string; cell: Cell; onclose: () => void } = $props();

  const isBlob = $derived(cell.kind === 'blob');
  const size = $derived(bytes(cell.bytes ?? 0));
</script>

<Dialog wide title="Value of {column}" oncancel={onclose} onsubmit={onclose}>
  <div class="row">
    <p class="muted grow">
      {isBlob ? `A blob of ${size}, in hexadecimal.` : `Text of ${size}.`}
      {#if cell.cut}Only its start is shown. A query{isBlob ? ' with hex()' : ''} gives all of it.{/if}
    </p>
    {#if !cell.cut}<CopyButton text={cell.text} what="the value" />{/if}
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (The keyboard has to be able to scroll it.) -->
  <pre tabindex="0">{isBlob ? cell.text.replace(/..(?!$)/g, '$& ') : indent(cell.text)}</pre>
  {#snippet actions()}<Button variant="primary" submit>Done</Button>{/snippet}
</Dialog>

<style>
  pre {
    max-height: 50vh;
    padding: 8px 10px;
    overflow-y: auto;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
    outline-offset: -1px;
  }
</style>
