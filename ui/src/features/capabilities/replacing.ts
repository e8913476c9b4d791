/** What it means to put another version in a capability's place. */

import type { CapabilityDetail, DeployRequest } from '#api';

/** What a change has to name as its start. A version that waits or was refused counts. */
export function latestVersion({ version, latest_version }: CapabilityDetail): number {
  return latest_version ?? version;
}

/** A sentence for each effect of `next` that goes beyond its code. */
export function surprisesOf(
  now: CapabilityDetail,
  next: Pick<DeployRequest, 'type' | 'public' | 'schedule'>,
): string[] {
  const type = next.type ?? 'normal';
  const request = now.grant_request;
  return [
    type !== now.type &&
      (type === 'ephemeral' ? 'It becomes ephemeral, and will expire.' : `It becomes ${type}.`),
    next.public && !now.public && 'It becomes public.',
    !next.public && now.public && 'Your other agents can no longer call it.',
    next.schedule && !now.schedule && 'It gets a schedule, and runs by itself.',
    !next.schedule && now.schedule && 'Its schedule stops.',
    request &&
      !request.refused &&
      request.version > now.version &&
      `Version ${request.version}, which waits for your approval, is dropped.`,
  ].filter((sentence) => typeof sentence === 'string');
}
