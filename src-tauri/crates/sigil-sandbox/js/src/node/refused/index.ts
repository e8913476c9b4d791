// The modules that cannot work here. Packages often only mention them, so each can be imported, with
// its usual names, and fails by name when it is used.

import { refusals } from '../shared/errors.ts';
import { deferred } from '../shared/functions.ts';
import { addresses } from './addresses.ts';
import { socketClass, SOCKETS } from './sockets.ts';

const PROCESSES = 'A capability cannot start a process';
const THREADS = 'Do the work in the call itself';
const ENGINE = 'Do without it';
const TESTS = 'Use node:assert';

const DNS = `Resolver getDefaultResultOrder getServers lookup lookupService resolve resolve4 resolve6 resolveAny
  resolveCaa resolveCname resolveMx resolveNaptr resolveNs resolvePtr resolveSoa resolveSrv resolveTxt reverse
  setDefaultResultOrder setServers`;
const INSPECTOR = 'Session close open url waitForDebugger';

function socket(name: string): object {
  let made: object | undefined;
  return deferred(() => (made ??= socketClass(name)));
}

/** The functions and classes, the advice, and any members that are true or harmless as they are. */
const MODULES: Record<string, [names: string, advice: string, members?: () => object] | undefined> = {
  child_process: ['ChildProcess exec execFile execFileSync execSync fork spawn spawnSync', PROCESSES],
  cluster: [
    'Worker disconnect fork setupMaster setupPrimary',
    PROCESSES,
    () => ({ isMaster: true, isPrimary: true, isWorker: false, settings: {}, workers: {} }),
  ],
  dgram: ['Socket createSocket', SOCKETS],
  dns: [
    DNS,
    SOCKETS,
    () => ({ ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8, promises: load('node/modules').require('dns/promises') }),
  ],
  'dns/promises': [DNS, SOCKETS],
  domain: ['Domain create createDomain', 'Use try and catch', () => ({ active: null })],
  http2: [
    `Http2ServerRequest Http2ServerResponse connect createSecureServer createServer getDefaultSettings
      getPackedSettings getUnpackedSettings`,
    SOCKETS,
    () => ({ constants: {}, sensitiveHeaders: Symbol('sensitiveHeaders') }),
  ],
  inspector: [INSPECTOR, ENGINE],
  'inspector/promises': [INSPECTOR, ENGINE],
  net: [
    `BlockList Server SocketAddress connect createConnection createServer getDefaultAutoSelectFamily
      setDefaultAutoSelectFamily`,
    SOCKETS,
    () => ({ ...addresses, Socket: socket('net.Socket'), Stream: socket('net.Stream') }),
  ],
  repl: ['REPLServer Recoverable start', 'There is no terminal'],
  sea: ['getAsset getAssetAsBlob getRawAsset', ENGINE, () => ({ isSea: () => false })],
  sqlite: ['DatabaseSync StatementSync backup', 'Use a D1: binding', () => ({ constants: {} })],
  test: ['after afterEach before beforeEach describe it mock run suite test', TESTS],
  'test/reporters': ['dot junit lcov spec tap', TESTS],
  tls: [
    `SecureContext Server checkServerIdentity connect createSecureContext createServer
      getCiphers`,
    SOCKETS,
    () => ({
      DEFAULT_MAX_VERSION: 'TLSv1.3',
      DEFAULT_MIN_VERSION: 'TLSv1.2',
      rootCertificates: [],
      TLSSocket: socket('tls.TLSSocket'),
    }),
  ],
  trace_events: ['createTracing getEnabledCategories', ENGINE],
  v8: [
    `DefaultDeserializer DefaultSerializer Deserializer Serializer cachedDataVersionTag deserialize getHeapSnapshot
      getHeapSpaceStatistics getHeapStatistics serialize setFlagsFromString writeHeapSnapshot`,
    'Use structuredClone() or JSON',
    () => ({ startupSnapshot: { isBuildingSnapshot: () => false } }),
  ],
  vm: [
    `Script compileFunction createContext createScript isContext measureMemory runInContext runInNewContext
      runInThisContext`,
    'Use `new Function` at the top level of a module',
    () => ({ constants: {} }),
  ],
  wasi: ['WASI', 'Import a package that is pure JavaScript'],
  worker_threads: [
    `BroadcastChannel Worker getEnvironmentData markAsUntransferable moveMessagePortToContext receiveMessageOnPort
      setEnvironmentData`,
    THREADS,
    () => {
      const { MessageChannel, MessagePort } = load('messages');
      const thread = {
        isMainThread: true,
        parentPort: null,
        resourceLimits: {},
        threadId: 0,
        workerData: null,
      };
      return {
        ...thread,
        // It only guards against sending an object to another thread.
        markAsUncloneable: () => undefined,
        MessageChannel,
        MessagePort,
        SHARE_ENV: Symbol.for('nodejs.worker_threads.SHARE_ENV'),
      };
    },
  ],
};

function make(name: string): object | undefined {
  const module = MODULES[name];
  return module && { ...refusals(name, module[0], module[1]), ...module[2]?.() };
}

const group = { make };

export type Group = typeof group;
provide(group);
