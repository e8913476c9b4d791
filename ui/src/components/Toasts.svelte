<!-- @component What stays takes room of its own below the console, and so covers nothing. Good news floats by. -->
<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import X from '@lucide/svelte/icons/x';
  import { toasts, type Toast } from '#lib/toasts.svelte';
  import Button from './Button.svelte';
  import Sentence from './Sentence.svelte';

  function take({ id, offer }: Toast) {
    toasts.dismiss(id);
    offer?.run();
  }
</script>

<svelte:window onhashchange={() => toasts.endErrorsOfOtherPlaces()} />

<div class="toasts" aria-live="polite">
  <div class="passing">
    {#each toasts.passing as { id, text } (id)}
      <div class="toast news row" data-tone="good">
        <CircleCheck size={15} />
        <p><Sentence {text} /></p>
      </div>
    {/each}
  </div>
  {#each toasts.staying as toast (toast.id)}
    {const Glyph = $derived(toast.tone === 'good' ? CircleCheck : CircleAlert)}
    <div class="toast staying row" data-tone={toast.tone}>
      <Glyph size={15} />
      <p class="grow"><Sentence text={toast.text} /></p>
      {#if toast.offer}<Button small onclick={() => take(toast)}>{toast.offer.label}</Button>{/if}
      <Button variant="quiet" small icon={X} label="Dismiss" onclick={() => toasts.dismiss(toast.id)} />
    </div>
  {/each}
</div>

<style>
  .toasts {
    position: relative;
    flex: none;
  }

  .toast {
    border: 1px solid var(--line-strong);
    border-radius: var(--radius-large);
    overflow-wrap: anywhere;
  }

  .toast > :global(svg) {
    color: var(--ink);
  }

  .staying {
    margin: 0 8px 8px;
    padding: 4px 6px 4px 12px;
    background: var(--tint);
  }

  .staying p {
    max-height: 6em;
    overflow-y: auto;
  }

  /* Pagers and the buttons of a card stand at its right edge, and clicks go through. */
  .passing {
    position: absolute;
    inset: auto 130px calc(100% + var(--toast-floor, 24px)) 230px;
    z-index: 400;
    display: grid;
    justify-items: center;
    gap: 8px;
    pointer-events: none;
  }

  .news {
    max-width: 520px;
    padding: 9px 14px 9px 12px;
    background: var(--raised);
    box-shadow: var(--shadow);
    animation: rise 0.15s ease-out;
  }

  @keyframes rise {
    from {
      opacity: 0;
      translate: 0 6px;
    }
  }
</style>
