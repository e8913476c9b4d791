import type { ModelApi, PoolPick, RouteView, UpstreamState, UpstreamView } from '#api';
import type { Tone } from '#components/types';

export const apiNames: Record<ModelApi, string> = {
  openai: 'OpenAI',
  chat: 'Chat Completions',
  anthropic: 'Anthropic',
  gemini: 'Gemini',
};

export const picks: Record<PoolPick, { label: string; meaning: string }> = {
  failover: { label: 'Failover', meaning: 'The first that is up answers' },
  round_robin: { label: 'Round robin', meaning: 'They take turns' },
  least_busy: { label: 'Least busy', meaning: 'The one with the least to do answers' },
  hash: { label: 'Hash', meaning: 'Each caller keeps to one upstream' },
};

export const pickOptions = (Object.keys(picks) as PoolPick[]).map((value) => ({
  value,
  label: picks[value].label,
}));

interface StateLabel {
  tone: Tone;
  label: string;
  /** What it means for calls. */
  effect: string;
}

const stateLabels: Record<UpstreamState, StateLabel> = {
  unknown: {
    tone: 'neutral',
    label: 'Not checked',
    effect: 'It takes calls. The next one shows whether it works.',
  },
  up: { tone: 'good', label: 'Up', effect: 'It takes calls.' },
  failing: { tone: 'warn', label: 'Failing', effect: 'It still takes calls.' },
  demoted: { tone: 'warn', label: 'Demoted', effect: 'It comes last until it recovers.' },
  half_open: { tone: 'warn', label: 'Half open', effect: 'Its breaker lets one call through.' },
  open: { tone: 'bad', label: 'Cut off', effect: 'Its breaker is open, and refuses calls.' },
  down: { tone: 'bad', label: 'Down', effect: 'It takes no calls until a health probe passes.' },
  isolated: { tone: 'bad', label: 'Isolated', effect: 'It takes no calls until its GPU has memory again.' },
  capped: { tone: 'bad', label: 'Capped', effect: 'It takes no calls until midnight UTC.' },
};

const held: StateLabel = { tone: 'bad', label: 'Held open', effect: 'It takes no calls until it is reset.' };

export const stateLabelOf = ({ state, breaker }: UpstreamView): StateLabel =>
  breaker.held ? held : stateLabels[state];

export const apisOf = ({ endpoints }: UpstreamView) => endpoints.map(({ api }) => apiNames[api]).join(', ');

export const waiting = ({ queue }: UpstreamView) => queue.waiting.reduce((sum, calls) => sum + calls, 0);

/** The glob of a route that looks at nothing else. Only such a route can be changed outside the file. */
export const globOf = ({ model, path, script }: RouteView) => (path || script ? undefined : model);

/** The calls that a route matches. */
export function describeMatch({ model, path, script }: RouteView): string {
  return [model === '*' ? 'every model' : model, path && `${path}…`, script && 'a script’s choice']
    .filter(Boolean)
    .join(' + ');
}

/** Why it is in its state, if that needs a reason. A count of failures is followed by the last of them. */
export function stateReason({ state, reason, breaker }: UpstreamView): string | undefined {
  if (!reason) return undefined;
  const latest = (state === 'open' || state === 'half_open') && !breaker.held && breaker.last_error;
  return latest ? `${sentence(reason)} ${sentence(latest)}` : sentence(reason);
}

/** Makes one of a clause. A host or a model at its start keeps its case. */
export function sentence(text: string): string {
  return text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/(?<![.!?…])$/, '.');
}
