// The Worker that runs capabilities through a Worker Loader, each behind a guard of its own.

import { admit } from '../shared/front.ts';
import { verifier } from '../shared/pass.ts';
import { crashed, refuse } from '../shared/stamp.ts';
import type { Loans, StoreMethods } from '../shared/store.ts';
import { type Package, recall, receive } from './packages.ts';
import type { StoreBindings } from './store.ts';

export { Store } from './store.ts';

const PACKAGE_HEADER = 'x-sigil-package';

interface Settings {
  publicKey: string;
  guard: string;
  /** Of the guard and the compatibility date: all that a Worker holds besides its package. */
  guardHash: string;
  compatibilityDate: string;
}

type Env = StoreBindings & { BUILD: string; LOADER: WorkerLoader };

interface Exports {
  Store(options: { props: { id: string } }): StoreMethods;
}

export function gateway(settings: Settings): ExportedHandler<Env> {
  const verify = verifier(settings.publicKey);
  return {
    async fetch(request, env, context) {
      const pass = await admit(request, verify, env.BUILD);
      if (pass instanceof Response) return pass;

      const length = request.headers.get(PACKAGE_HEADER);
      let body = request.body;
      let contents = recall(pass.build);
      if (length !== null) {
        contents = body ? await receive(body, Number(length), pass.build) : undefined;
        if (!body || !contents) return refuse('refused', env.BUILD);
        body = body.pipeThrough(new IdentityTransformStream());
      }
      if (!contents) return refuse('unloaded', env.BUILD);

      const stores = Object.entries(contents.stores);
      if (stores.some(([, id]) => !env[`KV_${id}`])) return refuse('stale', env.BUILD);
      const exports = context.exports as Exports;
      const props: Loans = {
        stores: Object.fromEntries(stores.map(([slot, id]) => [slot, exports.Store({ props: { id } })])),
      };

      const headers = new Headers(request.headers);
      headers.delete('content-length');
      try {
        // Each distinct id is billed, so it holds nothing but what the Worker is made of.
        const id = `${pass.build}-${settings.guardHash.slice(0, 16)}`;
        const worker = env.LOADER.get(id, () => codeOf(contents, pass.build, settings));
        return await worker.getEntrypoint(undefined, { props }).fetch(request.url, {
          method: 'POST',
          headers,
          body,
        });
      } catch (error) {
        return crashed(error, env.BUILD);
      }
    },
  };
}

function codeOf(
  { modules, texts, flags }: Package,
  build: string,
  settings: Settings,
): WorkerLoaderWorkerCode {
  return {
    compatibilityDate: settings.compatibilityDate,
    compatibilityFlags: flags,
    mainModule: 'main.js',
    modules: { ...modules, 'guard.js': settings.guard },
    env: { ...texts, BUILD: build },
  };
}
