<!-- @component Where the clients of one API point, and who would answer them just now. -->
<script lang="ts">
  import type { ModelApi, Upstreams } from '#api';
  import Card from '#components/Card.svelte';
  import Copyable from '#components/Copyable.svelte';
  import { plural } from '#lib/format';
  import { to } from '#lib/router';
  import { apiNames, globOf } from '../../../features/models/labels';
  import Lineup from '../../../features/models/Lineup.svelte';

  const { api, base, all }: { api: ModelApi; base: string | null | undefined; all: Upstreams } = $props();

  const MAX_SHOWN = 3;

  const routes = $derived(
    all.routes.flatMap((route) => {
      const glob = globOf(route);
      const lineup = all.pools.find(({ name }) => name === route.pool)?.lineups.find((it) => it.api === api);
      return glob && lineup ? [{ glob, lineup }] : [];
    }),
  );
  // The last route is the one that takes the rest, so it is always among those shown.
  const shown = $derived(routes.filter((_, index) => index < MAX_SHOWN - 1 || index === routes.length - 1));
  const more = $derived(all.routes.length - shown.length);
</script>

<Card title="{apiNames[api]} clients" note="API key: the agent’s token">
  {#if base}
    <Copyable text={base} what="the {apiNames[api]} base URL" />
  {:else}
    <p class="muted">A port has to be open first.</p>
  {/if}
  {#if shown.length === 1 && shown[0]?.glob === '*'}
    <Lineup lineup={shown[0].lineup} upstreams={all.items} />
  {:else if shown.length > 0}
    <dl>
      {#each shown as { glob, lineup }, index (index)}
        <dt class={['truncate', glob === '*' ? 'small' : 'mono']} title={glob}>
          {glob === '*' ? 'Others' : glob}
        </dt>
        <dd><Lineup {lineup} upstreams={all.items} /></dd>
      {/each}
    </dl>
  {/if}
  {#if all.routes.length === 0}
    <p class="small">No route leads to a pool, so calls are refused. <a href={to.pools}>Add a route</a></p>
  {:else if more > 0}
    <a class="small" href={to.pools}>{plural(more, 'more route')}</a>
  {/if}
</Card>

<style>
  dl {
    display: grid;
    grid-template-columns: fit-content(30%) minmax(0, 1fr);
    gap: 8px 12px;
  }

  dt {
    line-height: 20px;
  }

  p a {
    text-decoration: underline;
  }
</style>
