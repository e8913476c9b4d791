<script lang="ts">
  import type { BackendOffer } from '#api';
  import Badge from '#components/Badge.svelte';
  import Button from '#components/Button.svelte';
  import Sentence from '#components/Sentence.svelte';
  import { plural } from '#lib/format';

  interface Props {
    offer: BackendOffer;
    serving: boolean;
    /** Why it takes no calls, though it is the one in use. */
    trouble?: string;
    /** A switch is under way. */
    locked: boolean;
    onchoose: () => void;
  }

  const { offer, serving, trouble, locked, onchoose }: Props = $props();
  const { backend, monthly_usd, total_slots, suggested, unavailable } = $derived(offer);
</script>

<section aria-label={backend} class={{ serving: serving && !trouble }}>
  <header class="row">
    <h2 class="grow">{backend}</h2>
    {#if serving && trouble}
      <Badge tone="warn">{trouble}</Badge>
    {:else if serving}
      <Badge tone="good">Serving</Badge>
    {:else if suggested}
      <Badge tone="accent">Suggested</Badge>
    {/if}
  </header>
  <p>
    <strong>${monthly_usd}</strong>
    <span class="muted small">
      a month · {total_slots === null ? 'no slot limit' : plural(total_slots, 'slot')}
    </span>
  </p>
  <p>{offer.summary}</p>
  <p class="muted small">{offer.price}</p>
  <footer>
    {#if unavailable}
      <p class="muted small"><Sentence text={unavailable} /></p>
    {:else if !serving}
      <Button
        variant={suggested ? 'primary' : 'plain'}
        label="Switch to {backend}"
        disabled={locked}
        onclick={onchoose}
      >
        Switch…
      </Button>
    {/if}
  </footer>
</section>

<style>
  /* Its rows are the parent's, so that they line up across the offers. */
  section {
    display: grid;
    grid-row: span 5;
    grid-template-rows: subgrid;
    gap: 6px;
    margin-bottom: 12px;
    padding: 12px 14px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--raised);
  }

  .serving {
    border-color: var(--good);
  }

  strong {
    font-size: 20px;
    letter-spacing: -0.02em;
  }

  footer {
    display: grid;
    align-content: start;
    margin-top: 6px;
  }

  footer p {
    padding-top: 10px;
    border-top: 1px solid var(--line);
  }
</style>
