<!-- @component Text that is meant to be pasted somewhere else. -->
<script lang="ts">
  import CopyButton from './CopyButton.svelte';

  const { text, what }: { text: string; what: string } = $props();
</script>

<div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (a long text scrolls) -->
  <code class="grow" tabindex={text.length > 200 ? 0 : undefined}>{text}</code>
  <CopyButton {text} {what} />
</div>

<style>
  div {
    position: relative;
    display: flex;
    gap: 4px;
    min-width: 0;
    padding: 1px 1px 1px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--sunken);
  }

  code {
    max-height: 120px;
    padding: 4px 0;
    overflow-y: auto;
    line-height: 18px;
    overflow-wrap: anywhere;
    -webkit-user-select: all;
    user-select: all;
  }
</style>
