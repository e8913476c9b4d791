<!-- @component A main pane and a side pane, which together fill the page. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  const { even, side, children }: { even?: boolean; side: Snippet; children: Snippet } = $props();
</script>

<div class={['split', { even }]}>
  <div class="stack">{@render children()}</div>
  <div class="stack">{@render side()}</div>
</div>

<style>
  .split {
    display: grid;
    flex: 1 1 0;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr) clamp(250px, 31%, 340px);
    gap: var(--gap);
    min-height: 280px;
  }

  .even {
    grid-template-columns: repeat(2, minmax(0, 1fr));
  }

  .stack {
    gap: var(--gap);
  }

  @container page (width < 560px) {
    .split {
      flex: none;
      grid-template: 420px 420px / minmax(0, 1fr);
    }
  }
</style>
