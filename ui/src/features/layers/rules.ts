import type { AuditEntry, Layer, Rule, RuleView } from '#api';
import type { Tone } from '#components/types';
import { flatten } from '#lib/flatten';
import { count } from '#lib/format';
import { to } from '#lib/router';
import { layerLabels, ruleLabels } from './labels';

/** The steps of a request's path, in order. A step with several layers is a fork. */
export function requestPath(rules: RuleView[]): Layer[][] {
  const steps = [...new Set(rules.map(({ step }) => step))].sort((a, b) => a - b);
  return steps.map((step) => [
    ...new Set(rules.filter((rule) => rule.step === step).map(({ layer }) => layer)),
  ]);
}

/** The scheduler has no rules, so it has no page. */
export const parseLayer = (name: string | undefined) =>
  (Object.keys(layerLabels) as Layer[]).find((layer) => layer === name && layer !== 'scheduler');

export const parseRule = (name: string | undefined) =>
  (Object.keys(ruleLabels) as Rule[]).find((rule) => rule === name);

/** What is not closed, the newest first. */
export function trippedIn(rules: RuleView[]): AuditEntry[] {
  return rules.flatMap(({ tripped }) => tripped).sort((a, b) => b.id - a.id);
}

/** One layer in a word or two. */
export function summarizeLayer(
  layer: Layer,
  rules: RuleView[],
  acted: boolean,
): { tone: Tone; text: string } {
  const tripped = trippedIn(rules.filter((rule) => rule.layer === layer));
  // "Connection: 1 open" would be read as a count of connections.
  const text = `${count(tripped.length)} tripped`;
  if (tripped.length > 0)
    return { tone: tripped.some(({ state }) => state === 'open') ? 'bad' : 'warn', text };
  return acted ? { tone: 'accent', text: 'Just acted' } : { tone: 'good', text: 'Passing' };
}

/** The layers with an incident between two readings. It leaves no state, and would go unseen. */
export function actedBetween(before: RuleView[], after: RuleView[]): Layer[] {
  const acted = ({ rule, count, state }: RuleView) =>
    state === 'closed' && before.some((old) => old.rule === rule && old.count < count);
  return [...new Set(after.filter(acted).map(({ layer }) => layer))];
}

/** Puts the settings that are in force in the place of each `{key}` of a text. */
export function fillSettings(settings: unknown): (text: string) => string {
  const values = new Map(flatten(settings));
  return (text) => text.replace(/\{([\w.]+)\}/g, (_, key: string) => values.get(key) ?? key);
}

/** What each rule does, with the thresholds that are in force. */
export function describeRules(settings: unknown): (rule: RuleView) => string {
  const fill = fillSettings(settings);
  return ({ rule }) => fill(ruleLabels[rule].description);
}

export function figureText({ value, limit, unit }: NonNullable<RuleView['figure']>): string {
  if (unit.startsWith('%')) return `${count(value)}${unit}, limit ${count(limit)}%`;
  return `${count(value)} of ${count(limit)} ${unit}`;
}

/** Where the owner sees more of a tripped target, or can act on it. */
export function subjectHref({ rule, subject }: AuditEntry): string | undefined {
  if (rule === 'spending_cap') return to.usage;
  switch (subject?.kind) {
    case 'capability':
      return rule === 'capability_breaker' ? to.breakerOf(subject.name) : to.target(subject.name);
    case 'upstream':
      return to.upstream(subject.name);
    case 'pool':
      return to.pools;
    default:
      return undefined;
  }
}
