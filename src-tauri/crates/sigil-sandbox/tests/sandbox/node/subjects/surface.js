import { each } from '../kit.js';

/** Those of Node 20. */
const MODULES = `assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram
  diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https inspector module net os path
  path/posix path/win32 perf_hooks process punycode querystring readline readline/promises repl stream stream/consumers
  stream/promises stream/web string_decoder timers timers/promises tls tty url util util/types v8 vm wasi
  worker_threads zlib`.split(/\s+/);

export default {
  everyModuleImports: () =>
    each(MODULES, async (name) => [name, typeof (await import(`node:${name}`)).default]),
  process: () => [
    String(process),
    global === globalThis,
    typeof process.versions.node,
    process.hrtime(process.hrtime()).length,
    typeof process.hrtime.bigint(),
    process.memoryUsage().heapUsed > 0,
    process.stdout.isTTY,
    process.browser,
  ],
};
