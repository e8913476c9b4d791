<script lang="ts">
  import type { CapView } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Meter from '#components/Meter.svelte';
  import Name from '#components/Name.svelte';
  import { now } from '#lib/clock';
  import { amount, relative } from '#lib/format';
  import { to } from '#lib/router';

  const { caps }: { caps: CapView[] } = $props();

  const NEARLY = 0.8;
  const fullest = $derived(caps.toSorted((a, b) => b.used / b.limit - a.used / a.limit));
  const toneOf = (share: number) => (share >= 1 ? 'bad' : share >= NEARLY ? 'warn' : 'accent');
</script>

<Card title="Caps">
  {#snippet actions()}<Button small href={to.setting('agents. cap')}>Set caps</Button>{/snippet}
  {#if caps.length === 0}
    <p class="muted">There are no caps, so agents can spend without limit.</p>
  {:else}
    <ul>
      {#each fullest as { spender, unit, period, limit, used, resets_at } (`${spender} ${unit} ${period}`)}
        {const name = $derived(spender.replace(/^agent /, ''))}
        {const cap = $derived(`${amount(limit, unit)} a ${period}`)}
        <li>
          <p class="row">
            <span class="truncate grow" title={name}><Name {name} /></span>
            <strong class={{ spent: used >= limit }}>
              {used >= limit ? 'Spent' : `${amount(limit - used, unit)} left`}
            </strong>
          </p>
          <Meter label="{name}, {cap}" value={used} max={limit} tone={toneOf(used / limit)} />
          <p class="row muted small">
            <span class="truncate grow">{cap}</span>
            <span>resets {relative(resets_at, now())}</span>
          </p>
        </li>
      {/each}
    </ul>
  {/if}
</Card>

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(250px, 1fr));
    gap: 14px 28px;
  }

  li {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
  }

  .spent {
    color: var(--bad);
  }
</style>
