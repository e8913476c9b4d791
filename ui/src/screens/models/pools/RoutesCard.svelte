<script lang="ts">
  import ArrowDown from '@lucide/svelte/icons/arrow-down';
  import ArrowUp from '@lucide/svelte/icons/arrow-up';
  import Plus from '@lucide/svelte/icons/plus';
  import Trash from '@lucide/svelte/icons/trash';
  import { tick } from 'svelte';
  import { act, api, type RouteView, type Upstreams } from '#api';
  import Button from '#components/Button.svelte';
  import Card from '#components/Card.svelte';
  import Empty from '#components/Empty.svelte';
  import LiveSelect from '#components/LiveSelect.svelte';
  import Table from '#components/Table.svelte';
  import { to } from '#lib/router';
  import { describeMatch, globOf } from '../../../features/models/labels';
  import { removeRoute } from '../editing/actions';
  import AddRouteDialog from './AddRouteDialog.svelte';
  import RouteProbe from './RouteProbe.svelte';

  const { all, reload }: { all: Upstreams; reload: () => Promise<void> } = $props();

  const pools = $derived(all.pools.map(({ name }) => ({ value: name, label: name })));
  let adding = $state(false);

  /** A row keeps its identity when it moves, so that the focus goes with it. A file may repeat a route. */
  const rows = $derived.by(() => {
    const names = all.routes.map(describeMatch);
    return all.routes.map((route, index) => {
      const repeats = names.slice(0, index).filter((name) => name === names[index]).length;
      return { route, index, key: `${names[index]} ${repeats}` };
    });
  });

  async function move(route: RouteView, from: number, place: number) {
    const pressed = document.activeElement;
    await act(() => api.moveRoute(route, from, place).finally(reload));
    await tick();
    const buttons = [pressed, ...(pressed?.closest('td')?.querySelectorAll('button') ?? [])];
    buttons.find((it): it is HTMLButtonElement => it instanceof HTMLButtonElement && !it.disabled)?.focus();
  }
</script>

{#snippet order(route: RouteView, index: number)}
  <td>
    <Button
      small
      variant="quiet"
      icon={ArrowUp}
      label="Move the route for {describeMatch(route)} up"
      disabled={index === 0}
      onclick={() => move(route, index, index - 1)}
    /><Button
      small
      variant="quiet"
      icon={ArrowDown}
      label="Move the route for {describeMatch(route)} down"
      disabled={index === rows.length - 1}
      onclick={() => move(route, index, index + 1)}
    />
  </td>
{/snippet}

<Card title="Routes" note="The first that matches a call takes it" flush>
  {#snippet actions()}
    <Button small icon={Plus} disabled={pools.length === 0} onclick={() => (adding = true)}>Add route</Button>
  {/snippet}
  {#if all.routes.length > 0}
    <Table
      label="Routes"
      columns={[
        { label: 'Calls for' },
        { label: 'Go to the pool', width: '34%' },
        { label: 'Order', width: 76, unlabelled: true },
        { label: 'Actions', width: 96, unlabelled: true },
      ]}
      items={rows}
      key={({ key }) => key}
    >
      {#snippet row({ route, index })}
        {const glob = $derived(globOf(route))}
        <td title={describeMatch(route)}>
          {#if glob === '*'}<code>*</code>
            <span class="muted">{index > 0 ? 'every other model' : 'every model'}</span>{:else}<code>
              {describeMatch(route)}
            </code>{/if}
        </td>
        {#if glob && route.pool}
          <td>
            <LiveSelect
              label="Pool for {glob}"
              options={pools}
              value={route.pool}
              save={(pool) => api.setRoute(glob, pool).then(reload)}
            />
          </td>
          {@render order(route, index)}
          <td class="end">
            <Button
              small
              variant="quiet"
              icon={Trash}
              label="Remove the route for {glob}"
              onclick={() => removeRoute(glob)}
            />
          </td>
        {:else}
          <td class={{ muted: !route.pool }}>{route.pool ?? 'As the script says'}</td>
          {@render order(route, index)}
          <td class="end"><a class="small" href={to.setting('routes')}>In Settings</a></td>
        {/if}
      {/snippet}
    </Table>
    <RouteProbe routes={all.routes} />
  {:else}
    <Empty title="No routes" text="Model calls are refused until a route sends them to a pool." />
  {/if}
</Card>

{#if adding}<AddRouteDialog {all} onclose={() => (adding = false)} />{/if}
