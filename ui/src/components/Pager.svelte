<!-- @component Sits at the foot of a card that scrolls. -->
<script lang="ts">
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import type { Pagination } from '#lib/pagination.svelte';
  import Button from './Button.svelte';

  interface Props {
    pages: Pagination<string> | Pagination<number>;
    summary: string;
    /** Absent on the last page. */
    onnext: (() => void) | undefined;
  }

  const { pages, summary, onnext }: Props = $props();

  let bar = $state<HTMLElement>();

  function turn(page: () => void) {
    page();
    bar?.parentElement?.scrollTo(0, 0);
  }
</script>

{#if pages.index > 0 || onnext}
  <nav class="row" aria-label="Pages" bind:this={bar}>
    <span class="muted small grow">{summary}</span>
    <Button
      small
      repeats
      icon={ChevronLeft}
      label="Previous page"
      disabled={pages.index === 0}
      onclick={() => turn(() => pages.back())}
    />
    <Button
      small
      repeats
      icon={ChevronRight}
      label="Next page"
      disabled={!onnext}
      onclick={() => onnext && turn(onnext)}
    />
  </nav>
{/if}

<style>
  nav {
    position: sticky;
    bottom: 0;
    margin-top: auto;
    padding: 7px 14px;
    border-top: 1px solid var(--line);
    background: var(--raised);
  }
</style>
