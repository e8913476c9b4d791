import { api, type NewUpstream } from '#api';
import { toasts } from '#lib/toasts.svelte';

/** A test before it was added is not part of its health, so it is checked once more, without waiting. */
export async function addUpstream(request: NewUpstream): Promise<void> {
  const { name, pools } = await api.addUpstream(request);
  toasts.success(`Added ${name} to the pool “${pools.join(', ')}”.`);
  // If no check can be made, its row says "Not checked", which is then true.
  api.testUpstream(name).catch(() => undefined);
}
