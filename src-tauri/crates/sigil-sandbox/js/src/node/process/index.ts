// `process`. It says nothing of the machine but the owner's home, and whether its folders are on Windows.

import { refusals } from '../shared/errors.ts';
import { Output } from './output.ts';
import { nextTick } from './ticks.ts';

declare const native: {
  texts: [name: string, value: string][];
  home: string;
  workingFolder: string;
  scriptPath: string;
  memory(): [used: number, limit: number];
  /** Of the call that is running. */
  cpuMicroseconds(): number;
};

/** The release whose APIs these follow. Packages choose their code by it. */
const VERSION = '22.12.0';

const { EventEmitter } = load('node/events');
const { performance } = load('core').builtIns;

function hrtime([seconds, nanoseconds] = [0, 0]): number[] {
  const elapsed = Math.round(performance.now() * 1e6) - (seconds * 1e9 + nanoseconds);
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(performance.now() * 1e6));

function memoryUsage(): Record<string, number> {
  const [used] = native.memory();
  return { rss: used, heapTotal: used, heapUsed: used, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = () => native.memory()[0];

function emitWarning(warning: unknown, type: unknown): void {
  const name = (typeof type === 'string' ? type : (type as { type?: string } | undefined)?.type) ?? 'Warning';
  const error = warning instanceof Error ? warning : Object.assign(new Error(String(warning)), { name });
  load('console').console.warn(`${error.name}: ${error.message}`);
  nextTick(() => process.emit('warning', error));
}

let stdin: object | undefined;

const process = Object.assign(new EventEmitter(), {
  title: 'node',
  version: `v${VERSION}`,
  versions: { node: VERSION },
  release: { name: 'node' },
  platform: native.workingFolder.startsWith('/') ? 'linux' : 'win32',
  arch: 'x64',
  pid: 1,
  ppid: 0,
  argv: ['node', native.scriptPath],
  argv0: 'node',
  execArgv: [],
  execPath: 'node',
  exitCode: undefined,
  config: { variables: {} },
  features: {},
  env: Object.fromEntries([['HOME', native.home], ...native.texts]),
  stdout: new Output(1),
  stderr: new Output(2),
  cwd: () => native.workingFolder,
  umask: () => 0o022,
  uptime: () => performance.now() / 1000,
  cpuUsage: (since?: { user: number }) => ({
    user: native.cpuMicroseconds() - (since?.user ?? 0),
    system: 0,
  }),
  constrainedMemory: () => native.memory()[1],
  availableMemory: () => native.memory().reduce((used, limit) => limit - used),
  getBuiltinModule(name: unknown): unknown {
    const { isBuiltin, require } = load('node/modules');
    return isBuiltin(name) ? require(name) : undefined;
  },
  emitWarning,
  hrtime,
  memoryUsage,
  nextTick,
  ...refusals('process', 'abort exit kill', 'Return the result, or throw an error'),
  ...refusals('process', 'chdir', 'Use whole paths'),
  ...refusals('process', 'binding dlopen', 'Import a package that is pure JavaScript'),
  ...refusals('process', 'loadEnvFile', 'Take secrets from `env`, with a SECRET: binding'),
});

Object.defineProperties(process, {
  [Symbol.toStringTag]: { value: 'process', writable: true, configurable: true },
  stdin: {
    get: () => (stdin ??= Object.assign(load('node/stream').stream.Readable.from([]), { fd: 0 })),
    enumerable: true,
    configurable: true,
  },
});

const group = { process, global: globalThis, home: native.home, nextTick };

export type Group = typeof group;
provide(group);
