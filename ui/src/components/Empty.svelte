<!-- @component Stands where content would be, and says why there is none. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Icon, Tone } from './types';

  interface Props {
    icon?: Icon;
    tone?: Tone;
    title: string;
    text?: string;
    /** What to do about it. */
    children?: Snippet;
  }

  const { icon: Glyph, tone = 'neutral', title, text, children }: Props = $props();
</script>

<div class={['empty', { roomy: Glyph }]} data-tone={tone}>
  {#if Glyph}<span class="glyph"><Glyph size={18} /></span>{/if}
  <p><strong>{title}</strong></p>
  {#if text}<p class="muted">{text}</p>{/if}
  {#if children}<div class="row">{@render children()}</div>{/if}
</div>

<style>
  .empty {
    display: grid;
    flex: 1;
    place-content: center;
    justify-items: center;
    gap: 2px;
    padding: 22px;
    text-align: center;
  }

  .roomy {
    padding-block: 44px;
  }

  .glyph {
    display: grid;
    place-items: center;
    width: 38px;
    height: 38px;
    margin-bottom: 10px;
    border-radius: var(--radius-large);
    background: var(--tint);
    color: var(--ink);
  }

  p {
    max-width: 420px;
    overflow-wrap: anywhere;
    text-wrap: balance;
  }

  .row {
    margin-top: 12px;
  }
</style>
