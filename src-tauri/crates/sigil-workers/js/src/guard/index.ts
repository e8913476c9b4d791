// The guard: the only handler of an uploaded script. It runs the capability for a pass that names
// this very build, for the published key, or for the published schedule, and for nothing else.

import { console } from '../../../../sigil-sandbox/js/src/console/console.ts';
import { PASS_HEADER, verifier } from '../shared/pass.ts';
import { ready, refuse } from '../shared/stamp.ts';
import { finishFetches } from './background.ts';
import { keyHolder, PASS_PARAMETER, serveDirect, serveScheduled } from './direct.ts';
import { learnLayout } from './fault.ts';
import { serveForwarded } from './forwarded.ts';
import type { Env, Manifest, Schedule } from './manifest.ts';
import { logStrayExceptions } from './strays.ts';
import { Unit } from './unit.ts';

Object.assign(globalThis, { console });
logStrayExceptions();
finishFetches();

/** `modules` are in the order of the manifest's units. */
export function guard(
  manifestJson: string,
  modules: { default?: unknown }[],
  isDue?: (schedule: Schedule, time: number) => boolean,
): ExportedHandler<Env> {
  const { publicKey, keyHash, schedule, units: entries } = JSON.parse(manifestJson) as Manifest;
  const [own] = entries;
  const verify = verifier(publicKey);
  const units = new Map<string, Unit>();
  learnLayout(entries);

  const finder = (env: Env) =>
    function find(name: string): Unit {
      const index = entries.findIndex((entry) => entry.name === name);
      const entry = entries[index];
      if (!entry) throw new Error(`${name} was not uploaded with ${own.name}.`);
      const unit = units.get(name) ?? new Unit(entry, modules[index]?.default, env, find);
      units.set(name, unit);
      return unit;
    };

  return Object.freeze<ExportedHandler<Env>>({
    async scheduled(controller, env, context) {
      // A run that fails may have done some of its work.
      controller.noRetry();
      const time = controller.scheduledTime - (controller.scheduledTime % 60_000);
      const find = finder(env);
      if (schedule && isDue?.(schedule, time))
        await serveScheduled(find(own.name), schedule, time, context, find);
    },

    async fetch(request, env, context) {
      const find = finder(env);
      const inHeader = request.headers.get(PASS_HEADER);
      const signed = inHeader ?? new URL(request.url).searchParams.get(PASS_PARAMETER);
      if (signed === null) {
        const visitor = keyHash === null ? undefined : await keyHolder(request, keyHash);
        if (!visitor) return refuse('refused', env.BUILD);
        return serveDirect(find(own.name), request, visitor, context, find);
      }

      const pass = await verify(signed);
      if (typeof pass === 'string') return refuse(pass, env.BUILD);
      // A link's holder is a caller, and must not be able to pose as the console.
      const isInPlace = (pass.use === 'link') === (inHeader === null);
      if (pass.name !== own.name || !isInPlace) return refuse('refused', env.BUILD);
      if (pass.version !== own.version || pass.build !== env.BUILD) return refuse('stale', env.BUILD);
      switch (pass.use) {
        case 'probe':
          return ready(env.BUILD);
        case 'call':
          return serveForwarded(find(own.name), request, context, env.BUILD);
        case 'link': {
          const visitor = { ...pass, drop: ['authorization', ...(pass.drop ?? [])] };
          return serveDirect(find(own.name), request, visitor, context, find);
        }
      }
    },
  });
}
