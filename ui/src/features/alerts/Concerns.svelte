<!-- @component What wants the owner's attention, each with the way to attend to it. -->
<script lang="ts">
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import Button from '#components/Button.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { count } from '#lib/format';
  import type { Concern } from './alerts';

  const { concerns }: { concerns: Concern[] } = $props();

  /** A network that drops takes every upstream with it, and their alerts would fill the screen. */
  const FIRST_SHOWN = 3;
  let all = $state(false);
  // One more is not worth a click.
  const folds = $derived(concerns.length > FIRST_SHOWN + 1);
  const shown = $derived(folds && !all ? concerns.slice(0, FIRST_SHOWN) : concerns);
</script>

<section aria-label="Needs you">
  <header>
    <h2>Needs you</h2>
    {#if folds}
      <button type="button" class="small" aria-expanded={all} onclick={() => (all = !all)}>
        {all ? 'Show fewer' : `Show all ${count(concerns.length)}`}
      </button>
    {/if}
  </header>
  <ul class="grow" aria-live="polite">
    {#each shown as { key, icon: Glyph, tone, title, message, way } (key)}
      <li class="row" data-tone={tone}>
        <Glyph size={15} />
        <p class="grow">
          {#if title}<strong>{title}</strong>{/if}
          <Sentence text={message} />
        </p>
        {#if way}<Button small href={way.href} label={way.label}>{way.verb}</Button>{/if}
      </li>
    {:else}
      <li class="row muted" data-tone="good"><CircleCheck size={15} />Nothing waits for you.</li>
    {/each}
  </ul>
</section>

<style>
  section {
    display: flex;
    flex: none;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--raised);
  }

  header {
    flex: none;
    width: 100px;
    padding: 9px 0 0 14px;
  }

  button {
    padding: 4px 0;
    border: none;
    background: none;
    color: var(--accent);
    cursor: pointer;
  }

  li {
    min-height: 38px;
    padding: 5px 6px 5px 0;
  }

  li + li {
    border-top: 1px solid var(--line);
  }

  li > :global(svg) {
    flex: none;
    color: var(--ink);
  }

  p {
    overflow-wrap: anywhere;
  }
</style>
