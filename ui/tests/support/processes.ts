import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { join, resolve } from 'node:path';
import { onTestFinished, vi } from 'vitest';

const target = process.env.CARGO_TARGET_DIR ?? resolve(import.meta.dirname, '../../../target');
const built = process.env.SIGIL_BIN_DIR ?? join(target, 'debug');

export const WINDOW = join(built, 'sigil-console');
export const SIGIL = join(built, 'sigil');

/** As long as `expect.poll` waits. */
export const PATIENCE_MS = 120_000;

/** Tries until `attempt` stops throwing. */
export function eventually<T>(attempt: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(attempt, { timeout: PATIENCE_MS, interval: 100 });
}

export interface Started {
  child: ChildProcess;
  /** The processes that it, or a child of its own, started and that are still alive. Itself too. */
  survivors: () => number[];
  output: () => string;
  /** Null if a signal ended it. */
  exitCode: Promise<number | null>;
}

/** Runs a program in a session of its own, all of which ends with the test. */
export function start(program: string, args: string[], env: NodeJS.ProcessEnv): Started {
  const child = spawn(program, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (data: Buffer) => (output += data.toString()));

  const survivors = () => (child.pid === undefined ? [] : membersOf(child.pid));
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') console.error(`${program} wrote:\n${output}`);
    await eventually(() => {
      const left = survivors();
      for (const pid of left) process.kill(pid, 'SIGKILL');
      if (left.length > 0) throw new Error(`Still running: ${left.join(', ')}`);
    });
  });
  const exitCode = once(child, 'exit').then(([code]) => code as number | null);
  return { child, survivors, output: () => output, exitCode };
}

function membersOf(session: number): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && sessionOf(pid) === session);
}

/** The fields of a process's or a thread's `stat`, from its state on. Empty once it has gone. */
export function statOf(folder: number | string): string[] {
  try {
    const stat = readFileSync(`/proc/${folder}/stat`, 'utf8');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  } catch {
    return [];
  }
}

/** Undefined once the process has ended, whether or not its parent has noticed. */
export function sessionOf(pid: number): number | undefined {
  const [state = 'Z', , , session] = statOf(pid);
  return state === 'Z' ? undefined : Number(session);
}

/** As the kernel has it, in 15 characters at most. Empty once the process has ended. */
export function nameOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/comm`, 'utf8').trim();
  } catch {
    return '';
  }
}

/** Holds a free port until it is closed or the test ends. */
export async function takePort(
  server: Server = createServer((socket) => socket.destroy()),
): Promise<{ port: number; server: Server }> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { port: (server.address() as AddressInfo).port, server };
}
