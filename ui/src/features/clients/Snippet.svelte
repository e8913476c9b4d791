<!-- @component Several lines that are meant to be pasted somewhere else. -->
<script lang="ts">
  import CopyButton from '#components/CopyButton.svelte';

  const { text, what }: { text: string; what: string } = $props();
</script>

<div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <pre class="grow" role="group" aria-label={what} tabindex="0">{text}</pre>
  <CopyButton {text} {what} />
</div>

<style>
  div {
    position: relative;
    display: flex;
    flex: none;
    gap: 2px;
    padding: 3px 3px 3px 0;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
  }

  pre {
    max-height: 280px;
    padding: 4px 0 4px 10px;
    overflow: auto;
    line-height: 18px;
    white-space: pre;
  }
</style>
