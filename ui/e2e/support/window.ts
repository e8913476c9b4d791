/** A stand-in for the desktop shell, so that a page in Chromium may do what only the window may. */

import type { Page } from '@playwright/test';
import { permit } from './servers';
import type { Sigil } from './sigil';

/** Call it before `open`. The page then takes itself for the window, and may add and import commands. */
export async function actAsWindow(page: Page, sigil: Sigil): Promise<void> {
  await page.addInitScript(installShell, sigil.ownerToken);
  await page.route(/\/_api\/(servers|server-imports\/[^/]+)$/, (route) => {
    const request = route.request();
    return route.continue({
      headers: { ...request.headers(), ...(request.method() === 'POST' && permit(sigil)) },
    });
  });
}

interface Values {
  id: number;
  request: { method: string; path: string; headers: [string, string][]; body: string };
  channel: { onmessage: (batch: unknown[]) => void };
}

/** Runs in the page, and answers the shell's commands over the port. */
function installShell(token: string): void {
  const authorization = `Bearer ${token}`;
  const bodies = new Map<number, ReadableStreamDefaultReader<Uint8Array> | undefined>();
  const read = async ({ id }: Values) => (await bodies.get(id)?.read())?.value ?? new Uint8Array();
  const commands = {
    start: () => undefined,
    shell_state: () => ({ attached: false, trayProblem: null }),
    read,
    cancel: ({ id }: Values) => bodies.get(id)?.cancel(),
    async send({ id, request: { method, path, headers, body } }: Values) {
      const response = await fetch(path, {
        method,
        headers: [...headers, ['authorization', authorization]],
        body: body || undefined,
      });
      bodies.set(id, response.body?.getReader());
      return { status: response.status, headers: [...response.headers] };
    },
    async watch(values: Values) {
      const response = await fetch('/_api/events', { headers: { authorization } });
      bodies.set(values.id, response.body?.getReader());
      const decoder = new TextDecoder();
      let rest = '';
      for (let chunk = await read(values); chunk.length > 0; chunk = await read(values)) {
        const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
        rest = lines.pop() ?? '';
        const events = lines.flatMap((line) => /^data:(.*)/.exec(line)?.[1] ?? []);
        values.channel.onmessage(events.map((event): unknown => JSON.parse(event)));
      }
    },
  };
  const invoke = (name: keyof typeof commands, values: Values) => Promise.resolve(commands[name](values));
  Object.assign(window, { isTauri: true, __TAURI_INTERNALS__: { invoke, transformCallback: () => 0 } });
}
