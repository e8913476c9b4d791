import { act, api, Failure, type PoolView, type RouteView, type Upstreams, type UpstreamView } from '#api';
import { confirm } from '#lib/confirm.svelte';
import { navigate, to } from '#lib/router';
import { toasts } from '#lib/toasts.svelte';
import { routesUsing } from '../../../features/models/uses';
import { describePoolRemoval, describeUpstreamRemoval } from './removal';

export async function removeUpstream(upstream: UpstreamView, all: Upstreams): Promise<void> {
  const { name } = upstream;
  const question = {
    title: `Remove ${name}?`,
    consequence: describeUpstreamRemoval(upstream, all),
    verb: 'Remove',
  };
  if (!(await confirm(question))) return;
  await act(async () => {
    await api.removeUpstream(name);
    toasts.success(`Removed ${name}.`);
    navigate(to.models);
  });
}

/** Tells that `name` has left a pool, with an Undo that keeps whatever else has changed there since. */
export function offerReturn(name: string, pool: string, place: number): void {
  toasts.success(`Took ${name} out of ${pool}.`, () =>
    act(async () => {
      const members = (await api.upstreams()).pools.find((it) => it.name === pool)?.upstreams;
      if (!members) throw new Failure(`The pool ${pool} has been removed since.`);
      if (!members.includes(name))
        await api.setPool(pool, { upstreams: members.toSpliced(place, 0, name), base_upstreams: members });
    }),
  );
}

export async function removePool(pool: PoolView, routes: RouteView[]): Promise<void> {
  const { name } = pool;
  const fallen = routesUsing(pool, 'fallback', routes);
  if (fallen.length > 0) {
    const offer = { label: 'Open Settings', run: () => navigate(to.setting('routes')) };
    toasts.error(`The pool ${name} is the fallback for ${fallen.join(', ')}. Change that first.`, offer);
    return;
  }
  const question = {
    title: `Remove the pool ${name}?`,
    consequence: describePoolRemoval(pool, routes),
    verb: 'Remove',
  };
  if (await confirm(question)) await act(() => api.removePool(name));
}

export async function removeRoute(glob: string): Promise<void> {
  const question = {
    title: `Remove the route for ${glob === '*' ? 'every model' : glob}?`,
    consequence: 'Its calls go to the next route that matches, and are refused if there is none.',
    verb: 'Remove',
  };
  if (await confirm(question)) await act(() => api.setRoute(glob, null));
}
