// A module's `scheduled` handler, called alike in the sandbox and on Cloudflare.

export const SCHEDULED_HEADER = 'x-sigil-scheduled';
export const NO_FETCH_HANDLER = 'This module has only a `scheduled` handler, so it answers no calls.';

export interface Scheduled {
  scheduled(controller: object, env: object, context: object): unknown;
}

export function hasScheduled(exported: object): exported is Scheduled {
  return 'scheduled' in exported && typeof exported.scheduled === 'function';
}

/**
 * Gives what the handler returns. The run lasts until all that it hands to `waitUntil` is done, and
 * fails if any of that does, since that is where most such handlers put their work.
 */
export async function runScheduled(
  worker: Scheduled,
  header: string,
  body: string,
  env: object,
): Promise<unknown> {
  const space = header.indexOf(' ');
  const controller = {
    type: 'scheduled',
    scheduledTime: Number(header.slice(0, space)),
    cron: header.slice(space + 1),
    input: JSON.parse(body || '{}') as unknown,
    noRetry: () => undefined,
  };
  const work: Promise<void>[] = [];
  const failures: unknown[] = [];
  const waitUntil = (promise: unknown) => {
    const fail = (error: unknown) => void failures.push(error);
    work.push(Promise.resolve(promise).then(() => undefined, fail));
  };
  const context = { props: {}, passThroughOnException: () => undefined, waitUntil };
  let result;
  waitUntil((async () => (result = await worker.scheduled(controller, env, context)))());
  while (work.length > 0) await work.pop();
  if (failures.length > 0) throw failures[0];
  return result;
}
