// Workers for Platforms.

import { z } from 'zod';

import { idFor, type Script, type Scripts } from '../account.ts';
import { fail, success } from './envelope.ts';
import { bodyOf, type Call, type Route } from './route.ts';
import { describe, filtered } from './scripts.ts';
import { secretRoutes } from './secrets.ts';
import { receiveUpload } from './upload.ts';

function namespacesOf({ account }: Call): Map<string, Scripts> {
  return account.settings.platforms && account.settings.plan === 'paid' ? account.namespaces : fail(10121);
}

function scriptsOf(call: Call): Scripts {
  return namespacesOf(call).get(call.id) ?? fail(100119);
}

function describeNamespace([name, scripts]: [string, Scripts]) {
  return {
    namespace_id: idFor(name),
    namespace_name: name,
    script_count: scripts.size,
    trusted_workers: false,
  };
}

function nested(call: Call, script: Script | undefined) {
  return { dispatch_namespace: call.id, script: script && describe(script) };
}

const ALL = 'A/workers/dispatch/namespaces';
const SCRIPT = `${ALL}/{id}/scripts/{script}`;

export const namespaceRoutes: Route[] = [
  [`GET ${ALL}`, 'namespace_list', (call) => success([...namespacesOf(call)].map(describeNamespace))],
  [
    `POST ${ALL}`,
    'namespace_create',
    (call) => {
      const namespaces = namespacesOf(call);
      const { name } = bodyOf(call, z.object({ name: z.string().regex(/^[a-z0-9_][a-z0-9_-]*$/) }));
      if (namespaces.has(name)) fail(100120);
      const scripts: Scripts = new Map();
      namespaces.set(name, scripts);
      return success(describeNamespace([name, scripts]));
    },
  ],
  [`GET ${ALL}/{id}`, 'namespace_get', (call) => success(describeNamespace([call.id, scriptsOf(call)]))],
  [
    `DELETE ${ALL}/{id}`,
    'namespace_delete',
    (call) => {
      // What Cloudflare does here is not documented, so the double takes the stricter course.
      if (scriptsOf(call).size > 0) fail(10052);
      namespacesOf(call).delete(call.id);
      return success(null);
    },
  ],
  [
    `GET ${ALL}/{id}/scripts`,
    'ns_list',
    (call) => {
      const shape = (script: Script) =>
        call.account.settings.nested_lists ? nested(call, script) : describe(script);
      return success(filtered(scriptsOf(call), call.query).map(shape));
    },
  ],
  [
    `DELETE ${ALL}/{id}/scripts`,
    'ns_bulk_delete',
    (call) => {
      const matches = filtered(scriptsOf(call), call.query);
      const doomed = matches.slice(0, Number(call.query.get('limit') ?? 100));
      for (const script of doomed) call.account.remove(scriptsOf(call), script);
      const deleted = doomed.map((script) => ({ id: script.name }));
      return success({ deleted, deleted_count: doomed.length, has_more: doomed.length < matches.length });
    },
  ],
  [`GET ${SCRIPT}`, 'ns_get', (call) => success(nested(call, scriptsOf(call).get(call.script)))],
  [
    `PUT ${SCRIPT}`,
    'ns_upload',
    async (call) => {
      const scripts = scriptsOf(call);
      return success(describe(call.account.put(scripts, call.script, await receiveUpload(call, 8))));
    },
  ],
  [
    `DELETE ${SCRIPT}`,
    'ns_delete',
    (call) => {
      const scripts = scriptsOf(call);
      call.account.remove(scripts, scripts.get(call.script) ?? fail(10007));
      return success(null);
    },
  ],
  ...secretRoutes(SCRIPT, (call) => scriptsOf(call).get(call.script) ?? fail(10007)),
];
