<!-- @component A screen: its title bar, and a body that scrolls beneath it. -->
<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import { onMount, type Snippet } from 'svelte';
  import Name from './Name.svelte';

  interface Props {
    title: string;
    parent?: { label: string; href: string };
    actions?: Snippet;
    /** Stays in place below the title. */
    tabs?: Snippet;
    children: Snippet;
  }

  const { title, parent, actions, tabs, children }: Props = $props();

  let heading: HTMLElement;
  // What had the focus went with the last screen, so the keyboard starts again from here.
  onMount(() => {
    if (document.activeElement?.contains(heading)) heading.focus();
  });
</script>

<svelte:head><title>{title} · Sigil Console</title></svelte:head>

<header class="row">
  {#if parent}
    <a class="truncate" href={parent.href} aria-label={parent.label}><Name name={parent.label} /></a>
    <ChevronRight size={14} class="muted" />
  {/if}
  <h1 class="truncate grow" tabindex="-1" aria-label={title} bind:this={heading}><Name name={title} /></h1>
  {@render actions?.()}
</header>
{@render tabs?.()}
<div class="body">{@render children()}</div>

<style>
  header {
    flex: none;
    height: 52px;
    padding: 0 var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  a,
  h1 {
    font-size: 14px;
  }

  a {
    flex: none;
    max-width: 40%;
    color: var(--muted);
  }

  h1 {
    min-width: 48px;
    outline: none;
  }

  .body {
    position: relative;
    container: page / inline-size;
    display: flex;
    flex: 1;
    flex-direction: column;
    gap: var(--gap);
    min-height: 0;
    padding: var(--gutter);
    overflow-y: auto;
  }
</style>
