/** Gives a console some schedules, runs and messages, for screenshots. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Sigil } from './sigil';

const WATCH = `const seen = Number(await env.SEEN.get('runs')) + 1;
await env.SEEN.put('runs', String(seen));
await new Promise((done) => setTimeout(done, 90 + Math.random() * 200));
if (seen === 2) throw new Error('shop.example answered 503.');
if (seen === 5) await env.NOTIFY.send({ title: 'The price has dropped', body: 'It was €129.\\nIt is €99 now.' });
return { changed: seen === 5, price: seen < 5 ? 129 : 99 };`;

const DIGEST = `const body = '3 pull requests wait for your review.\\n1 build failed overnight.';
await env.NOTIFY.send({ title: 'Your morning digest', body });
return { sent: true };`;

const SCHEDULED = [
  { agent: 'claude-code', name: 'morning-digest', cron: '0 8 * * *', execute: DIGEST, runs: 1 },
  { agent: 'claude-code', name: 'page-watch', cron: '*/30 * * * *', execute: WATCH, runs: 6 },
  { agent: 'codex', name: 'prune-branches', cron: '0 18 * * 5', execute: 'return { pruned: 4 }', runs: 1 },
  { agent: 'cursor', name: 'renewals', cron: '0 9 1 * *', execute: 'return []', runs: 0 },
];

export async function addSchedules(sigil: Sigil): Promise<void> {
  for (const { agent, name, cron, execute, runs } of SCHEDULED) {
    // The agent may be there already.
    await sigil.ask('/_api/agents', { body: { name: agent } });
    const schedule = { cron, timezone: 'Europe/Berlin' };
    await sigil.deploy({ agent, name, execute, schedule, bindings: ['KV:SEEN', 'NOTIFY'] });
    if (runs === 0) continue;
    const capability = `${agent}--${name}`;
    await sigil.json('/_api/grants/approve', { body: { capability, version: 1 } });
    for (let run = 0; run < runs; run++) {
      await sigil.json(`/_api/runs/${capability}`, { method: 'POST' });
      await sleep(2000);
    }
  }
  await sigil.json('/_api/schedules/codex--prune-branches', { method: 'PATCH', body: { paused: true } });
}
