// Writes workerd's configuration. Every way out of a Worker leads back to the double, `fetch`
// included, so nothing that a script does can leave this machine.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import type { Binding, Upload } from '../api/upload.ts';

const HOST_DATE = '2025-11-17';
const ENTRY = 'double-entry.js';

/** The upload's modules, behind one that can say whether it starts without calling its handler. */
function modulesOf({ main_module, modules }: Upload): Record<string, string> {
  const main = JSON.stringify(`./${main_module}`);
  const entry = `import * as main from ${main};
    export * from ${main};
    export default main.default ?? {};
    const hasHandler = typeof (main.default?.prototype ?? main.default)?.fetch === 'function';
    export const DoubleCheck = { fetch: () => new Response(null, { status: hasHandler ? 200 : 404 }) };`;
  return { [ENTRY]: entry, ...modules };
}

/** A Worker Loader can pass on text, and no other binding. */
export function isLoadable(upload: Upload): boolean {
  return upload.bindings.every((binding) => 'text' in binding);
}

export function loaderCode(upload: Upload): object {
  return {
    compatibilityDate: upload.compatibility_date,
    compatibilityFlags: upload.compatibility_flags,
    mainModule: ENTRY,
    modules: Object.fromEntries(Object.entries(modulesOf(upload)).map(([name, js]) => [name, { js }])),
    env: Object.fromEntries(upload.bindings.flatMap((it) => ('text' in it ? [[it.name, it.text]] : []))),
  };
}

/** For a process that runs `upload` or, without one, loads whatever it is asked for. Gives the file's path. */
export function writeConfig(folder: string, doubleAddress: string, upload: Upload | undefined): string {
  const quoted = JSON.stringify;
  const services = new Map<string, string>();
  let files = 0;

  const embed = (text: string) => {
    writeFileSync(join(folder, String(++files)), text);
    return `embed "${files}"`;
  };
  const ours = (name: string) => embed(readFileSync(join(import.meta.dirname, name), 'utf8'));
  const service = (name: string) => {
    const http = `(injectRequestHeaders = [(name = "x-double-service", value = ${quoted(name)})])`;
    services.set(name, `external = (address = "${doubleAddress}", http = ${http})`);
    return quoted(name);
  };
  const wrapped = (entrypoint: string, inner: string) =>
    `wrapped = (moduleName = "double:bindings", entrypoint = "${entrypoint}", innerBindings = [${inner}])`;

  const valueOf = (binding: Binding): string => {
    switch (binding.type) {
      case 'plain_text':
      case 'secret_text':
        return `text = ${embed(binding.text)}`;
      case 'kv_namespace':
        return `kvNamespace = ${service(`kv ${binding.namespace_id}`)}`;
      case 'r2_bucket':
        return `r2Bucket = ${service('unsupported')}`;
      case 'd1':
        return `wrapped = (moduleName = "cloudflare-internal:d1-api",
          innerBindings = [(name = "fetcher", service = ${service('unsupported')})])`;
      case 'dispatch_namespace':
        return wrapped(
          'dispatchNamespace',
          `(name = "double", service = ${service(`dispatch ${binding.namespace}`)})`,
        );
      case 'worker_loader':
        return wrapped(
          'workerLoader',
          `(name = "loader", workerLoader = ()), (name = "double", service = ${service('loader')})`,
        );
    }
  };

  // workerd's default for `fetch` is the service of this name.
  service('internet');
  if (upload) {
    const modules = Object.entries(modulesOf(upload)).map(
      ([name, text]) => `(name = ${quoted(name)}, esModule = ${embed(text)})`,
    );
    const bindings = upload.bindings.map(
      (binding) => `(name = ${quoted(binding.name)}, ${valueOf(binding)})`,
    );
    services.set(
      'script',
      `worker = (modules = [${modules.join()}], bindings = [${bindings.join()}],
        compatibilityDate = "${upload.compatibility_date}", compatibilityFlags = ${quoted(upload.compatibility_flags)})`,
    );
  }
  const hostBindings = upload
    ? '(name = "SCRIPT", service = "script"), (name = "CHECK", service = (name = "script", entrypoint = "DoubleCheck"))'
    : `(name = "LOADER", workerLoader = ()), (name = "UPLOADS", service = ${service('uploads')})`;
  services.set(
    'host',
    `worker = (modules = [(name = "host.js", esModule = ${ours('host.js')})],
      bindings = [${hostBindings}], compatibilityDate = "${HOST_DATE}",
      compatibilityFlags = ["service_binding_extra_handlers"])`,
  );

  const path = join(folder, 'config.capnp');
  writeFileSync(
    path,
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [${[...services].map(([name, body]) => `(name = ${quoted(name)}, ${body})`).join()}],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "host")],
      extensions = [(modules = [(name = "double:bindings", internal = true, esModule = ${ours('bindings.js')})])],
    );`,
  );
  return path;
}
