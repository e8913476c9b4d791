import { api, type Decision, type ToolGrant } from '#api';
import type { Tone } from '#components/types';

export const toolGrantLabels: Record<ToolGrant['state'], { tone: Tone; label: string }> = {
  requested: { tone: 'warn', label: 'Waiting' },
  lapsed: { tone: 'warn', label: 'Changed since you approved it' },
  refused: { tone: 'bad', label: 'Refused' },
  granted: { tone: 'good', label: 'Granted' },
};

export const isWaiting = ({ state }: ToolGrant) => state === 'requested' || state === 'lapsed';

export const toolGrantKey = ({ agent, tool }: ToolGrant) => `${agent} ${tool}`;

/** An approval quotes the tool as it was shown, so that one which has changed since is not granted. */
export function decide(
  { agent, tool, fingerprint }: Pick<ToolGrant, 'agent' | 'tool' | 'fingerprint'>,
  decision: Decision,
) {
  return api.decideOnTool({
    agent,
    tool,
    decision,
    fingerprint: decision === 'approve' ? fingerprint : undefined,
  });
}
