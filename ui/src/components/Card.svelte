<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title?: string;
    /** A few quiet words beside the title. */
    note?: string;
    actions?: Snippet;
    /** The content brings its own margins, as a table does. */
    flush?: boolean;
    /** Takes the height that is left, and scrolls within it. */
    fill?: boolean;
    /** It scrolls and holds no control, so the keyboard has to be able to stop on the card itself. */
    prose?: boolean;
    children: Snippet;
  }

  const { title, note, actions, flush, fill, prose, children }: Props = $props();
</script>

<section aria-label={title} class={{ fill }}>
  {#if title}
    <header class="row">
      <h2>{title}</h2>
      <span class="muted truncate grow" title={note}>{note}</span>
      {@render actions?.()}
    </header>
  {/if}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class={['content', { flush }]} tabindex={prose ? 0 : undefined}>{@render children()}</div>
</section>

<style>
  section {
    display: flex;
    flex: none;
    flex-direction: column;
    min-width: 0;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--raised);
  }

  header {
    flex: none;
    height: 42px;
    padding: 0 14px;
    border-bottom: 1px solid var(--line);
  }

  h2 {
    flex: none;
  }

  .content {
    position: relative;
    display: flex;
    flex: 1 1 auto;
    flex-direction: column;
    gap: 12px;
    min-height: 0;
    padding: 14px;
    outline-offset: -2px;
  }

  .flush {
    gap: 0;
    padding: 0;
  }

  .fill {
    flex: 1 1 0;
    min-height: 160px;
  }

  .fill .content {
    overflow: hidden auto;
  }
</style>
