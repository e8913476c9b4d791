<script lang="ts">
  import type { Snippet } from 'svelte';
  import { useLock } from './lock';
  import type { Icon } from './types';

  interface Props {
    variant?: 'plain' | 'primary' | 'danger' | 'quiet';
    small?: boolean;
    icon?: Icon;
    /** The name for a screen reader, and the tooltip of a button without text. */
    label?: string;
    title?: string;
    href?: string;
    submit?: boolean;
    disabled?: boolean;
    busy?: boolean;
    tabindex?: number;
    /** Each of a run of quick clicks counts, as on a pager. Otherwise only the first does. */
    repeats?: boolean;
    /** While a promise that it returns is pending, the button is busy. */
    onclick?: () => unknown;
    children?: Snippet;
  }

  const {
    variant = 'plain',
    small,
    icon: Glyph,
    label,
    title,
    href,
    submit,
    disabled,
    busy,
    tabindex,
    repeats,
    onclick,
    children,
  }: Props = $props();

  const isLocked = useLock();
  let pending = $state(false);
  const look = $derived({
    class: ['button', variant, { small, square: !children }],
    'aria-label': label,
    tabindex,
    title: title ?? (children ? undefined : label),
  });

  // A busy button is not disabled, since that would take the keyboard's focus from it.
  async function click(event: MouseEvent) {
    if (pending || busy) return event.preventDefault();
    pending = true;
    try {
      await onclick?.();
    } finally {
      pending = false;
    }
  }
</script>

{#snippet content()}
  {#if Glyph}<Glyph size={14} />{/if}
  {@render children?.()}
{/snippet}

{#if href}
  <a {...look} {href}>{@render content()}</a>
{:else}
  <button
    {...look}
    type={submit ? 'submit' : 'button'}
    disabled={disabled === true || (isLocked() && !submit && !pending && !busy)}
    data-repeats={repeats ? '' : undefined}
    aria-busy={pending || busy}
    onclick={click}
  >
    {@render content()}
  </button>
{/if}

<style>
  .button {
    --size: var(--control);
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 6px;
    height: var(--size);
    margin: 0;
    padding: 0 11px;
    border: 1px solid transparent;
    border-radius: var(--radius);
    background: none;
    color: var(--text);
    font-weight: 500;
    text-decoration: none;
    vertical-align: middle;
    white-space: nowrap;
    cursor: pointer;
  }

  .small {
    --size: 26px;
    padding: 0 9px;
  }

  .square {
    width: var(--size);
    padding: 0;
  }

  .plain {
    border-color: var(--line-strong);
    background: var(--raised);
  }

  .quiet {
    color: var(--muted);
  }

  .primary,
  .danger {
    background: var(--accent-fill);
    color: #fff;
  }

  .danger {
    background: var(--bad-fill);
  }

  .button:hover:not(:disabled) {
    background-image: linear-gradient(var(--pressed) 0 0);
  }

  .button:disabled {
    opacity: 0.45;
    cursor: default;
  }

  [aria-busy='true'] {
    opacity: 0.6;
    cursor: progress;
    transition: opacity 0.1s 0.1s;
  }
</style>
