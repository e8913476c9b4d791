/** One capability's limits, and what the layers do for it, in words. */

import type { CapabilityDetail } from '#api';

type Setting<Key extends keyof CapabilityDetail> = NonNullable<CapabilityDetail[Key]>;

/** Spelled as Settings spells the defaults, which stand beside it. */
export function seconds(limit: number | null | undefined): string | undefined {
  return limit ? `${limit}s` : undefined;
}

export function megabytes(limit: number | string | null | undefined): string | undefined {
  return limit ? `${limit} MB` : undefined;
}

export function cacheText({ ttl, max_stale }: Setting<'cache'>): string {
  return `${String(ttl)}, then stale for ${String(max_stale)}`;
}

export function payloadText({ schema, versions, message, require_headers }: Setting<'payload'>): string {
  const parts = [
    schema && `schema ${schema}`,
    versions?.length && `version ${versions.join(' or ')}`,
    message && `message ${message}`,
    require_headers && 'headers required',
  ];
  return parts
    .filter(Boolean)
    .join(', ')
    .replace(/^./, (first) => first.toUpperCase());
}
