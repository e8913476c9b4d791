<!-- @component One of the owner's questions, answered by a figure. It leads to the screen that says more. -->
<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';

  interface Props {
    title: string;
    href: string;
    /** Absent until it has been read. */
    value: string | undefined;
    /** The words that follow the figure. */
    unit: string;
    note: string | undefined;
    bad?: boolean;
  }

  const { title, href, value, unit, note, bad }: Props = $props();
</script>

<section aria-label={title}>
  <a {href}>
    <h2 class="row">{title}<ChevronRight size={14} class="muted" /></h2>
    <p class="truncate"><strong class={{ bad }}>{value ?? '–'}</strong> <span class="muted">{unit}</span></p>
    <p class="note muted small truncate" title={note}>{note}</p>
  </a>
</section>

<style>
  a {
    display: block;
    padding: 9px 10px 9px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--raised);
    color: var(--text);
    text-decoration: none;
  }

  a:hover {
    border-color: var(--line-strong);
  }

  h2 {
    justify-content: space-between;
  }

  strong {
    font-size: 20px;
    font-variant-numeric: tabular-nums;
    letter-spacing: -0.02em;
    line-height: 28px;
  }

  .bad {
    color: var(--bad);
  }

  .note {
    min-height: 18px;
  }
</style>
