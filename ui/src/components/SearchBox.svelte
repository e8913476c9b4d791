<script lang="ts">
  import Search from '@lucide/svelte/icons/search';

  let { label, value = $bindable() }: { label: string; value: string } = $props();
  let input: HTMLInputElement;

  function focusOnSlash(event: KeyboardEvent) {
    const typing =
      event.target instanceof Element &&
      event.target.closest('input:not([type=radio], [type=checkbox]), textarea, dialog, .cm-editor');
    if (event.key !== '/' || typing) return;
    event.preventDefault();
    input.focus();
  }
</script>

<svelte:window onkeydown={focusOnSlash} />

<div class="muted">
  <Search size={14} />
  <input
    type="search"
    aria-label={label}
    aria-keyshortcuts="/"
    placeholder={label}
    spellcheck="false"
    bind:value
    bind:this={input}
  />
</div>

<style>
  div {
    position: relative;
    flex: 0 1 260px;
  }

  div > :global(svg) {
    position: absolute;
    top: 8px;
    left: 9px;
    pointer-events: none;
  }

  input {
    padding-left: 29px;
    color: var(--text);
  }

  input::-webkit-search-decoration {
    display: none;
  }
</style>
