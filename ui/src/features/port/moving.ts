import { api, desktop, type ConfigView } from '#api';
import { moved } from './moved.svelte';

/** Runs a save that may move the port. The code that signs in there is got first, while this address answers. */
export async function movingThePort(save: () => Promise<ConfigView>): Promise<ConfigView> {
  if (desktop) return save();
  const before = new URL((await api.signInLink()).url);
  const saved = await save();
  const link = new URL(before.pathname + before.hash, saved.url ?? before);
  if (link.host !== before.host) moved.link = link.host === location.host ? undefined : link;
  return saved;
}
