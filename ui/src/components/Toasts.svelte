<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import X from '@lucide/svelte/icons/x';
  import { toasts } from '#lib/toasts.svelte';
  import Button from './Button.svelte';
  import Sentence from './Sentence.svelte';
</script>

<div class="toasts" aria-live="polite">
  {#each toasts.items as { id, tone, text, undo } (id)}
    {const Glyph = $derived(tone === 'good' ? CircleCheck : CircleAlert)}
    <div class={['toast row', { stays: tone === 'bad' || undo }]} data-tone={tone}>
      <Glyph size={15} />
      <p class="grow"><Sentence {text} /></p>
      {#if undo}
        <Button
          small
          onclick={() => {
            toasts.dismiss(id);
            undo();
          }}
        >
          Undo
        </Button>
      {/if}
      {#if tone === 'bad' || undo}
        <Button variant="quiet" small icon={X} label="Dismiss" onclick={() => toasts.dismiss(id)} />
      {/if}
    </div>
  {/each}
</div>

<style>
  .toasts {
    position: fixed;
    right: 24px;
    bottom: var(--toast-floor, 24px);
    z-index: 400;
    display: grid;
    justify-items: end;
    gap: 8px;
    pointer-events: none;
  }

  .toast {
    max-width: 420px;
    padding: 9px 14px 9px 12px;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius-large);
    background: var(--raised);
    box-shadow: var(--shadow);
    overflow-wrap: anywhere;
    animation: rise 0.15s ease-out;
  }

  /* Good news leaves by itself, and is never in the way of a click meanwhile. */
  .stays {
    padding-right: 8px;
    pointer-events: auto;
  }

  .toast > :global(svg) {
    color: var(--ink);
  }

  @keyframes rise {
    from {
      opacity: 0;
      translate: 0 6px;
    }
  }
</style>
