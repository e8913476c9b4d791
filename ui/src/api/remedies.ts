/** The button for each remedy that the runtime names. */

import { navigate, to } from '#lib/router';
import type { Offer } from '#lib/toasts.svelte';
import type { Remedy } from './types';

type Publishing = Record<'publish' | 'unpublish', (capability: string) => unknown>;

let publishing: Publishing | undefined;

/** These two ask first, in dialogs that belong to a higher folder. */
export function providePublishing(provided: Publishing): void {
  publishing = provided;
}

const visit = (label: string, href: string): Offer => ({
  label,
  run() {
    document.querySelector<HTMLDialogElement>('dialog[open]')?.close();
    navigate(href);
  },
});

export function offerOf(remedy: Remedy | null | undefined): Offer | undefined {
  const action = remedy?.action;
  if (!action) return undefined;
  switch (action.kind) {
    case 'review_grants':
      return visit('Review grants', to.grants);
    case 'set_secret':
      return visit('Set the secret', to.secret(action.name));
    case 'show_agents':
      return visit('Open Agents', to.agents);
    case 'connect_client':
      return visit('Connect a client', to.agents);
    case 'share_port':
      return visit('Open Agents', to.agents);
    case 'show_breakers':
      return visit('Open Breakers', to.breakerList);
    case 'add_upstream':
      return visit('Add an upstream', to.models);
    case 'show_routes':
      return visit('Open the routes', to.pools);
    case 'show_server':
    case 'show_server_log':
      return visit('Open the server', to.server(action.name));
    case 'connect_cloudflare':
    case 'clean_up_cloudflare':
      return visit('Open Backends', to.backends);
    case 'publish':
      return { label: 'Publish…', run: () => publishing?.publish(action.capability) };
    case 'unpublish':
      return { label: 'Unpublish…', run: () => publishing?.unpublish(action.capability) };
  }
}
