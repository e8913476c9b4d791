// Turns a file of cases into a Worker: `/` lists them, and `/NAME` answers with what that one gives.

import { attempt, hex } from './index.js';

/** JSON, with a spelling for each value that JSON would lose. */
function show(value) {
  return JSON.stringify(value, (_, item) => {
    if (item === undefined) return '(undefined)';
    if (typeof item === 'bigint') return `(${item}n)`;
    if (typeof item === 'function' || typeof item === 'symbol') return `(${typeof item})`;
    if (Object.is(item, -0)) return '(-0)';
    if (typeof item === 'number' && !Number.isFinite(item)) return `(${item})`;
    if (item instanceof Map || item instanceof Set) return [`(${item.constructor.name})`, ...item];
    if (item instanceof Error) return `(${item.name})`;
    if (item instanceof ArrayBuffer || ArrayBuffer.isView(item)) {
      return `(${item.constructor.name} ${hex(item)})`;
    }
    return item;
  });
}

export function serve(cases) {
  return {
    async fetch(request, env, ctx) {
      const name = decodeURIComponent(request.url.slice(request.url.lastIndexOf('/') + 1));
      if (name) return new Response(show(await attempt(() => cases[name](request, env, ctx))));
      return Response.json(Object.entries(cases).map(([name, { difference }]) => ({ name, difference })));
    },
  };
}
