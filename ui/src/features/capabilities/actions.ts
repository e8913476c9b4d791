import { act, api, Failure, type CapabilityDetail, type Deployed, type DeployRequest } from '#api';
import { confirm } from '#lib/confirm.svelte';
import { navigate, pathSegments, to } from '#lib/router';
import { toasts } from '#lib/toasts.svelte';
import { shortName } from './names';

const evictedNote = (evicted: string | null | undefined) => (evicted ? ` ${evicted} made way.` : '');

export function announce({ capability, version, status, packages, evicted, message }: Deployed): void {
  const imported = packages?.length ? `, with ${packages.join(', ')}` : '';
  const messages = {
    deployed: `Deployed ${capability}, version ${version}${imported}.${evictedNote(evicted)}${message ? ` ${message}` : ''}`,
    unchanged: `Nothing changed: ${capability} is serving this already.`,
    waiting: `${capability} waits for your approval, under Grants and secrets.`,
  };
  toasts.success(messages[status]);
}

/** Changes only these fields, as a new version. If that waits, its request is for the page to show. */
export async function amend(
  capability: CapabilityDetail,
  change: Pick<DeployRequest, 'public' | 'description' | 'tags' | 'schedule'>,
): Promise<void> {
  const deployed = await api.deploy({ name: shortName(capability), agent: capability.agent, ...change });
  if (deployed.status !== 'waiting') return announce(deployed);
  toasts.success(`Version ${deployed.version} of ${deployed.capability} waits for your approval.`);
}

export const evict = (name: string) =>
  act(async () => {
    await api.evict(name);
    toasts.success(`Evicted ${name}. Its next call pages it in.`);
  });

export const warm = (name: string) =>
  act(async () => {
    const { evicted } = await api.warm(name);
    toasts.success(`Paged in ${name}.${evictedNote(evicted)}`);
  });

/** Without a version, from the trash. */
export const restore = (name: string, version?: number) =>
  act(async () => announce(await api.restore(name, version)));

export async function remove(name: string, published: boolean): Promise<void> {
  const alsoLost = published ? ' It is also unpublished, and its key stops working.' : '';
  const question = {
    title: `Remove ${name}?`,
    consequence: `Calls to it will fail. Its code can be restored from the trash for a while, but grants have to be approved again.${alsoLost}`,
    verb: 'Remove',
  };
  if (!(await confirm(question))) return;
  await act(async () => {
    try {
      await api.remove(name, false);
    } catch (thrown) {
      if (Failure.from(thrown).code !== 'in_use') throw thrown;
      if (!(await confirmBreakingDependents(name))) return;
      await api.remove(name, true);
    }
    toasts.success(`Moved ${name} to the trash.`, () => restore(name));
    if (pathSegments()[1] === name) navigate(to.capabilities);
  });
}

async function confirmBreakingDependents(name: string): Promise<boolean> {
  const { required_by } = await api.inspect(name);
  return confirm({
    title: `Other capabilities need ${name}`,
    consequence: `These will fail without it: ${required_by.join(', ')}.`,
    verb: 'Remove anyway',
  });
}
