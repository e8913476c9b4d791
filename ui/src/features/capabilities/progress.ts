/** How far a deploy has come with its packages. */

import type { DeployProgress } from '#api';
import { count, plural } from '#lib/format';
import type { Draft } from './draft';
import { OWNER } from './names';

export function stepText({ step, done, total }: DeployProgress): string {
  if (step === 'resolving')
    return total > 0 ? `Finding packages: ${count(total)} so far` : 'Finding packages';
  if (step === 'downloading') return `Downloading packages: ${count(done)} of ${count(total)}`;
  return `Bundling ${plural(total, 'package')}`;
}

/** From 0 to 1, of the whole deploy. The packages are not counted until all are found, so it never goes back. */
export function share({ step, done, total }: DeployProgress): number {
  return { resolving: 0.1, downloading: 0.25 + (0.6 * done) / Math.max(total, 1), bundling: 0.9 }[step];
}

/** The name of a draft that has none is not known yet, but an agent has one deploy at a time. */
export function progressOf(
  { agent = OWNER, name }: Pick<Draft, 'agent' | 'name'>,
  deploys: DeployProgress[],
): DeployProgress | undefined {
  const short = name.trim();
  return deploys.find(({ capability }) =>
    short ? [short, `${agent}--${short}`].includes(capability) : capability.startsWith(`${agent}--`),
  );
}
