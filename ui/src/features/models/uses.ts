import type { PoolView, RouteView } from '#api';
import { describeMatch, globOf } from './labels';

/** The calls of the routes that use a pool in one way. */
export function routesUsing(
  { uses }: PoolView,
  kind: 'route' | 'fallback' | 'script',
  routes: RouteView[],
): string[] {
  return uses.flatMap((use) => {
    const route = use.kind === kind && routes[use.route];
    if (!route) return [];
    return route !== routes[0] && globOf(route) === '*' ? 'every other model' : describeMatch(route);
  });
}

export const capabilitiesUsing = ({ uses }: PoolView) =>
  uses.flatMap((use) => (use.kind === 'capability' ? use.capability : []));
