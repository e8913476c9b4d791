import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

export const ACCOUNT_ID = '0123456789abcdef0123456789abcdef';
export const TOKEN = 'cfut_double'.padEnd(53, '0');

const cwd = resolve(import.meta.dirname, '../../../tests/cloudflare');

export interface Double {
  /** The config keys that lead to it, for `PATCH /_api/config`. */
  settings: Record<string, string>;
  /** Sends one of the commands in the double's README. */
  steer: (command: string, body?: object) => Promise<unknown>;
  close: () => void;
}

/** The Cloudflare double, on loopback. */
export async function startDouble(): Promise<Double> {
  await promisify(execFile)('node', ['bundle.js'], { cwd });
  const double = spawn('node', ['dist/main.js'], { cwd, stdio: ['pipe', 'pipe', 'inherit'] });
  const [line] = (await once(createInterface(double.stdout), 'line')) as [string];
  const url = line.replace('listening on ', '');
  return {
    settings: { 'cloudflare.api_base': `${url}/client/v4`, 'cloudflare.workers_url': `${url}/w/{name}` },
    async steer(command, body = {}) {
      const answer = await fetch(`${url}/_double/${command}`, { method: 'POST', body: JSON.stringify(body) });
      if (!answer.ok) throw new Error(await answer.text());
      return (await answer.json()) as unknown;
    },
    close: () => void double.stdin.end(),
  };
}
