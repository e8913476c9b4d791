<!-- @component A pool's upstreams, which the owner orders with the buttons or with Alt and an arrow. -->
<script lang="ts">
  import ArrowDown from '@lucide/svelte/icons/arrow-down';
  import ArrowUp from '@lucide/svelte/icons/arrow-up';
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import { tick } from 'svelte';
  import { on } from 'svelte/events';
  import { act, type PoolView, type UpstreamView } from '#api';
  import Button from '#components/Button.svelte';
  import UpstreamLink from '#components/UpstreamLink.svelte';
  import { Optimistic } from '#lib/optimistic.svelte';
  import { apisOf } from '../../../features/models/labels';
  import UpstreamBadge from '../../../features/models/UpstreamBadge.svelte';
  import { offerReturn } from '../editing/actions';
  import { moveBy } from './move';

  interface Props {
    pool: PoolView;
    upstreams: UpstreamView[];
    save: (names: string[]) => Promise<unknown>;
  }

  const { pool, upstreams, save }: Props = $props();

  const order = new Optimistic(
    () => pool.upstreams,
    (names) => save(names),
  );
  const members = $derived(order.value.flatMap((name) => upstreams.find((it) => it.name === name) ?? []));
  const outside = $derived(upstreams.filter(({ name }) => !order.value.includes(name)));
  let list: HTMLOListElement;
  let announced = $state('');

  /** A row that moves loses the focus, as does a button that goes or is disabled. `row` then takes it. */
  async function arrange(names: string[], said: string, row: number, onsaved?: () => void) {
    const focused = document.activeElement;
    void act(() => order.set(names).then(onsaved));
    announced = said;
    await tick();
    const usable = focused instanceof HTMLElement && focused.isConnected && !focused.matches(':disabled');
    const controls = names.length > 1 ? 'button:enabled' : 'a';
    (usable ? focused : list.children[row]?.querySelector<HTMLElement>(controls))?.focus();
  }

  async function move(name: string, by: -1 | 1) {
    const names = moveBy(order.value, name, by);
    const row = names?.indexOf(name) ?? 0;
    if (names) await arrange(names, `${name} is now ${row + 1} of ${names.length}.`, row);
  }

  function leave(name: string) {
    const [from, place] = [pool.name, order.value.indexOf(name)];
    const rest = order.value.toSpliced(place, 1);
    return arrange(rest, '', Math.min(place, rest.length - 1), () => offerReturn(name, from, place));
  }

  const join = (name: string) => arrange([...order.value, name], `${name} is now last.`, order.value.length);

  const arrows = (name: string) => (row: HTMLElement) =>
    on(row, 'keydown', (event) => {
      if (!event.altKey || (event.key !== 'ArrowUp' && event.key !== 'ArrowDown')) return;
      event.preventDefault();
      void move(name, event.key === 'ArrowUp' ? -1 : 1);
    });
</script>

<ol aria-label="Upstreams of {pool.name}" bind:this={list}>
  {#each members as upstream, index (upstream.name)}
    {const name = $derived(upstream.name)}
    <li {@attach arrows(name)}>
      <span class="place muted small">{index + 1}</span>
      <p class="truncate">
        <UpstreamLink {name} />
        <span class="aside muted small">
          {[apisOf(upstream), upstream.model].filter(Boolean).join(' · ')}
        </span>
      </p>
      <UpstreamBadge {upstream} />
      <div>
        <Button
          small
          variant="quiet"
          icon={ArrowUp}
          label="Move {name} up"
          title="Move up (Alt+↑)"
          disabled={index === 0}
          onclick={() => move(name, -1)}
        /><Button
          small
          variant="quiet"
          icon={ArrowDown}
          label="Move {name} down"
          title="Move down (Alt+↓)"
          disabled={index === members.length - 1}
          onclick={() => move(name, 1)}
        /><Button
          small
          variant="quiet"
          icon={X}
          label="Take {name} out of {pool.name}"
          disabled={members.length === 1}
          onclick={() => leave(name)}
        />
      </div>
    </li>
  {/each}
</ol>
{#if outside.length > 0}
  <div class="outside">
    {#each outside as { name } (name)}
      <Button small variant="quiet" icon={Plus} label="Add {name} to {pool.name}" onclick={() => join(name)}>
        {name}
      </Button>
    {/each}
  </div>
{/if}
<span class="visually-hidden" role="status">{announced}</span>

<style>
  li {
    display: grid;
    grid-template-columns: 14px minmax(0, 1fr) auto auto;
    align-items: center;
    gap: 12px;
    padding: 5px 14px;
    border-bottom: 1px solid var(--line);
  }

  .place {
    font-variant-numeric: tabular-nums;
    text-align: center;
  }

  .aside {
    margin-left: 6px;
  }

  .outside {
    display: flex;
    flex-wrap: wrap;
    padding: 4px;
    border-bottom: 1px solid var(--line);
  }
</style>
