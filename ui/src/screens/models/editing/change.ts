/** An edit of an upstream, and what it means for its key. */

import type { ModelApi, UpstreamChange, UpstreamView } from '#api';

export interface Edit {
  url: string;
  apis: ModelApi[];
  model: string;
  /** A new key. Empty keeps the present one. */
  key: string;
  dropKey: boolean;
}

export const spokenBy = ({ endpoints }: UpstreamView) => endpoints.map(({ api }) => api);

export const secretOf = ({ key }: UpstreamView) => key?.match(/^secret:(.+)/)?.[1];

const OWN_PREFIX = 'UPSTREAM_';

/** Its key is in the secret that was made for it, and no other upstream uses that. */
export function isOwnSecret(upstream: UpstreamView, all: UpstreamView[]): boolean {
  return !!secretOf(upstream)?.startsWith(OWN_PREFIX) && !isShared(upstream, all);
}

function isShared({ name, key }: UpstreamView, all: UpstreamView[]): boolean {
  return all.some((other) => other.name !== name && other.key === key);
}

/** The origin of `url`, if that is another server than the upstream is on. */
export function otherServer(upstream: UpstreamView, url: string): string | undefined {
  const origin = URL.canParse(url) ? new URL(url).origin : undefined;
  return origin === new URL(upstream.url).origin ? undefined : origin;
}

/** Only what was edited, so that a change made elsewhere meanwhile is not undone. */
export function changeFor(upstream: UpstreamView, edit: Edit): UpstreamChange {
  const url = edit.url.trim();
  const model = edit.model.trim();
  const key = edit.key.trim();
  return {
    ...(url !== upstream.url && { url }),
    ...(edit.apis.join() !== spokenBy(upstream).join() && { apis: edit.apis }),
    ...(model !== (upstream.model ?? '') && { model: model || null }),
    ...(edit.dropKey ? { key: null } : key ? { key } : {}),
  };
}
