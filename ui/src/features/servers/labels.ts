import type { ServerAction, ServerView, ToolView } from '#api';
import type { Tone } from '#components/types';

interface Label {
  tone: Tone;
  label: string;
}

export const stateLabels: Record<ServerView['state'], Label> = {
  stopped: { tone: 'neutral', label: 'Stopped' },
  starting: { tone: 'accent', label: 'Starting' },
  running: { tone: 'good', label: 'Running' },
  failed: { tone: 'bad', label: 'Failed' },
  sign_in: { tone: 'warn', label: 'Sign in' },
};

export const accessLabels: Record<ToolView['access'], Label & { meaning: string }> = {
  read_only: {
    tone: 'neutral',
    label: 'Read-only',
    meaning: 'Its server marks it read-only, so it needs no grant.',
  },
  allowed: {
    tone: 'accent',
    label: 'Allowed',
    meaning: 'The server’s settings here allow it, so it needs no grant.',
  },
  needs_grant: {
    tone: 'warn',
    label: 'Needs a grant',
    meaning: 'It is not marked read-only, so each agent needs a grant. A grant lapses if the tool changes.',
  },
};

export const actionLabels: Record<ServerAction, Label> = {
  added: { tone: 'good', label: 'New' },
  merged: { tone: 'accent', label: 'Already here' },
  left: { tone: 'warn', label: 'Left out' },
  returned: { tone: 'accent', label: 'Goes back' },
  shared: { tone: 'accent', label: 'Goes back, and stays here for others' },
};

export const EVERY_AGENT = '*';

export function audience(agents: string[]): string {
  return agents.includes(EVERY_AGENT) ? 'All agents' : agents.join(', ') || 'Only you';
}

export const signInVerb = ({ signed_in }: ServerView) => (signed_in ? 'Sign in again' : 'Sign in');
