import TriangleAlert from '@lucide/svelte/icons/triangle-alert';
import type { Alert } from '#api';
import type { Icon, Tone } from '#components/types';
import { to } from '#lib/router';

/** Something that waits for the owner. */
export interface Concern {
  key: string;
  icon: Icon;
  tone: Tone;
  title?: string;
  message: string;
  /** The link to where it is dealt with. `label` is its name for a screen reader. */
  way?: { verb: string; href: string; label?: string };
}

export function concernOf(alert: Alert): Concern {
  const { code, subject, message } = alert;
  const href = alertHref(alert);
  return {
    key: `${code} ${subject}`,
    icon: TriangleAlert,
    tone: 'warn',
    title: titles[code],
    message,
    way: href ? { verb: 'Details', href, label: subject ? `Details of ${subject}` : undefined } : undefined,
  };
}

/** The other alerts open with their subject, and need none. */
const titles: Partial<Record<Alert['code'], string>> = {
  thrashing: 'Too few slots.',
  save_failed: 'History is not being saved.',
  database_damaged: 'The database is damaged.',
  webhook_failed: 'Alerts are not reaching the webhook.',
  open_files: 'The connection limit is lowered.',
  sharing: 'Your other machines cannot connect.',
  switch_failed: 'The backend has not changed.',
  unrecorded_scripts: 'Cloudflare has scripts that are not on record.',
};

const MODEL_ALERTS: Alert['code'][] = [
  'upstream_slow',
  'upstream_down',
  'gpu_memory',
  'remote_fallback',
  'daily_cap',
];

export const isModelAlert = ({ code }: Alert) => MODEL_ALERTS.includes(code);

/** It is shown above every screen, and so not among the concerns. */
export const hasBanner = ({ code }: Alert) => code === 'cloudflare' || code === 'still_published';

/** It is about models, and the state of one of these upstreams does not say it already. */
export function isNotShownByUpstreams({ code, subject }: Alert, upstreams: string[]): boolean {
  if (code === 'daily_cap') return !upstreams.includes(subject ?? '');
  return code === 'upstream_slow' || code === 'remote_fallback';
}

/** Where the owner sees more of it. */
function alertHref(alert: Alert): string | undefined {
  if (alert.code === 'daily_cap') return to.usage;
  if (alert.code === 'tripped') return to.breakers;
  if (alert.code === 'schedule_failing') return alert.subject ? to.schedule(alert.subject) : to.schedules;
  if (alert.code === 'server_sign_in') return alert.subject ? to.server(alert.subject) : to.servers;
  if (alert.code === 'unrecorded_scripts') return to.backends;
  if (alert.code === 'switch_failed') return to.setting('backend');
  if (alert.code === 'thrashing') return to.evictions;
  if (alert.code === 'sharing') return to.agents;
  if (alert.code === 'webhook_failed' || alert.code === 'open_files') return to.settings;
  return isModelAlert(alert) && alert.subject ? to.upstream(alert.subject) : undefined;
}
