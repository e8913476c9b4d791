<!-- @component One item of a list of things that have a state: that state, what it is, its figures, and why it is so. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    label?: string;
    /** It is the one whose details are shown. */
    current?: boolean;
    state: Snippet;
    /** Each element that it draws is a column. */
    figures?: Snippet;
    actions?: Snippet;
    /** Drawn below the rest. */
    why?: Snippet | false;
    children: Snippet;
  }

  const { label, current, state, figures, actions, why, children }: Props = $props();
</script>

<li aria-label={label} aria-current={current}>
  <div class="row">{@render state()}</div>
  <div class="rest">
    <div class="subject">{@render children()}</div>
    {#if figures}<div class="figures small">{@render figures()}</div>{/if}
    {#if actions}<div class="actions row">{@render actions()}</div>{/if}
  </div>
  {#if why}<div class="why">{@render why()}</div>{/if}
</li>

<style>
  li {
    display: grid;
    grid-template-columns: var(--state, 76px) minmax(0, 1fr);
    align-items: center;
    gap: 8px 14px;
    padding: 9px 14px;
  }

  li:not(:first-child) {
    border-top: 1px solid var(--line);
  }

  li[aria-current='true'] {
    background: var(--sunken);
    box-shadow: inset 2px 0 var(--accent);
  }

  .rest {
    display: flex;
    align-items: center;
    gap: 6px 14px;
  }

  .subject {
    flex: 1;
    min-width: 0;
  }

  .figures {
    display: flex;
    align-items: center;
    gap: 12px;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }

  .figures > :global(*) {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 2px;
    width: var(--figure, 172px);
  }

  .actions {
    flex: none;
    justify-content: end;
    gap: 2px;
    min-width: var(--actions, 0);
    margin-right: -6px;
  }

  .why {
    display: grid;
    grid-column: 2 / -1;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
    padding: 8px 10px;
    border-radius: var(--radius);
    background: var(--hover);
    overflow-wrap: anywhere;
  }

  @container page (width < 560px) {
    .rest {
      flex-wrap: wrap;
    }

    .subject {
      flex-basis: 100%;
    }

    .why {
      grid-column: 1 / -1;
    }
  }
</style>
