import type { Run, ScheduleView } from '#api';
import type { Tone } from '#components/types';

export const stateLabels: Record<ScheduleView['state'], { tone: Tone; name: string }> = {
  active: { tone: 'good', name: 'Active' },
  paused: { tone: 'neutral', name: 'Paused' },
  published: { tone: 'accent', name: 'Published' },
  waiting: { tone: 'warn', name: 'Waiting' },
  blocked: { tone: 'bad', name: 'Blocked' },
};

export const outcomeLabels: Record<Run['outcome'], { tone: Tone; name: string }> = {
  ok: { tone: 'good', name: 'Succeeded' },
  failed: { tone: 'bad', name: 'Failed' },
  interrupted: { tone: 'warn', name: 'Interrupted' },
};

/** A run's output for one line, where the opening of an error would leave no room for its cause. */
export function gistOf({ output }: Run, capability: string): string {
  const opening = `${capability} failed: `;
  return output.startsWith(opening) ? output.slice(opening.length) : output;
}
