import {
  act,
  api,
  Failure,
  offerOf,
  withoutAdvice,
  type CapabilityDetail,
  type Deployed,
  type DeployRequest,
} from '#api';
import { confirm } from '#lib/confirm.svelte';
import { navigate, pathSegments, to } from '#lib/router';
import { toasts } from '#lib/toasts.svelte';
import { fullName, OWNER, shortName } from './names';
import { latestVersion, surprisesOf } from './replacing';

const evictedNote = (evicted: string | null | undefined) => (evicted ? ` ${evicted} made way.` : '');

export function announce({
  capability,
  version,
  status,
  packages,
  evicted,
  message,
  remedy,
}: Deployed): void {
  const imported = packages?.length ? `, with ${packages.join(', ')}` : '';
  const note = message ? ` ${withoutAdvice(message, remedy)}` : '';
  const messages = {
    deployed: `Deployed ${capability}, version ${version}${imported}.${evictedNote(evicted)}${note}`,
    unchanged: `Nothing changed: ${capability} is serving this already.`,
    waiting: `${capability} waits for your approval, under Grants and secrets.`,
  };
  toasts.news(messages[status], offerOf(remedy));
}

/** Deploys under a name that should be free, or hold only the caller's own `base`. If it is taken the owner is asked, and a no gives nothing. */
export async function deployNew(request: DeployRequest, base = 0): Promise<Deployed | undefined> {
  try {
    return await api.deploy({ ...request, base_version: base });
  } catch (thrown) {
    const { code } = Failure.from(thrown);
    if (code === 'outdated' && base > 0) return deployNew(request);
    if (code !== 'already_exists' || !request.name) throw thrown;
    const taken = await api.inspect(fullName(request.name, request.agent ?? OWNER));
    const question = {
      title: `Replace ${taken.capability}?`,
      consequence: [
        `That name is in use. This would take the place of its version ${taken.version}, which stays under Versions.`,
        ...surprisesOf(taken, request),
      ].join(' '),
      verb: 'Replace',
    };
    if (!(await confirm(question))) return undefined;
    return api.deploy({ ...request, base_version: latestVersion(taken) });
  }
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
    const { changed } = await api.evict(name);
    toasts.success(
      changed
        ? `Evicted ${name}. Its next call pages it in.`
        : `Nothing changed: ${name} was paged out already.`,
    );
  });

export const warm = (name: string) =>
  act(async () => {
    const { changed, evicted } = await api.warm(name);
    toasts.success(
      changed ? `Paged in ${name}.${evictedNote(evicted)}` : `Nothing changed: ${name} was resident already.`,
    );
  });

/** From the trash. */
export const restore = (name: string) => act(async () => announce(await api.restore({ capability: name })));

/** Asks first if going back changes more than the owner would expect. */
export const restoreVersion = (name: string, version: number) =>
  act(async () => {
    const [now, then] = await Promise.all([api.inspect(name), api.inspect(name, version)]);
    // The runtime keeps a private capability private, and keeps its schedule.
    const surprises = surprisesOf(now, {
      ...then,
      public: then.public && now.public,
      schedule: now.schedule ?? then.schedule,
    });
    if (then.public && !now.public) surprises.push('It stays private, though that version was public.');
    const question = {
      title: `Restore version ${version} of ${name}?`,
      consequence: surprises.join(' '),
      verb: 'Restore',
    };
    if (surprises.length > 0 && !(await confirm(question))) return;
    announce(await api.restore({ capability: name, version, base_version: latestVersion(now) }));
  });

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
