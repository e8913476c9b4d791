/** What goes with a thing that is removed, as sentences for the question that comes first. */

import type { PoolView, RouteView, Upstreams, UpstreamView } from '#api';
import { describeMatch } from '../../../features/models/labels';
import { capabilitiesUsing, routesUsing } from '../../../features/models/uses';
import { isOwnSecret, secretOf } from './change';

const listed = new Intl.ListFormat('en-GB');

export function describeUpstreamRemoval(upstream: UpstreamView, { items, pools, routes }: Upstreams): string {
  const { name } = upstream;
  const emptied = pools.filter(({ upstreams }) => upstreams.every((it) => it === name)).map((it) => it.name);
  const left = upstream.pools.filter((pool) => !emptied.includes(pool));
  const isOwn = (other: string) => items.some((it) => it.name === other && !it.hosted);
  const exposed = pools
    .filter((pool) => left.includes(pool.name) && !upstream.hosted)
    .filter((pool) => ![...pool.upstreams, pool.light ?? name].some((it) => it !== name && isOwn(it)))
    .map((pool) => pool.name);
  const secret = secretOf(upstream);
  return [
    left.length > 0 && `It leaves ${named('pool', left)}.`,
    emptied.length > 0 &&
      `With it ${emptied.length > 1 ? 'go' : 'goes'} ${named('pool', emptied)}, left empty.`,
    lostRoutes(emptied, routes),
    exposed.length > 0 &&
      `That leaves only hosted upstreams in ${named('pool', exposed)}, so the prompts of any model sent there will leave your machines.`,
    secret && (isOwnSecret(upstream, items) ? 'Its key is deleted.' : `The secret ${secret} stays.`),
    'Calls in flight finish.',
  ]
    .filter(Boolean)
    .join(' ');
}

export function describePoolRemoval(pool: PoolView, routes: RouteView[]): string {
  const users = [
    ...routesUsing(pool, 'script', routes).map((it) => `the route for ${it}`),
    ...capabilitiesUsing(pool),
  ];
  return [
    pool.uses.length === 0 && 'No route names it.',
    lostRoutes([pool.name], routes),
    users.length > 0 &&
      `Calls that ${listed.format(users)} ${users.length > 1 ? 'send' : 'sends'} to it will fail.`,
    'Its upstreams stay.',
  ]
    .filter(Boolean)
    .join(' ');
}

function lostRoutes(pools: string[], routes: RouteView[]): string | undefined {
  const lost = routes.filter(({ pool }) => pool && pools.includes(pool)).map(describeMatch);
  if (lost.length === 0) return undefined;
  return `The ${lost.length > 1 ? 'routes' : 'route'} for ${listed.format(lost)} ${lost.length > 1 ? 'go' : 'goes'} too.`;
}

function named(kind: string, names: string[]): string {
  return `the ${kind}${names.length > 1 ? 's' : ''} ${listed.format(names.map((name) => `“${name}”`))}`;
}
