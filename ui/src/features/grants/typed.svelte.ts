import type { GrantRequest } from '#api';

/** A secret that was typed for one request must never be offered to the one that replaces it. */
export const requestKey = ({ capability, version, fingerprint }: GrantRequest) =>
  `${capability} ${version} ${fingerprint}`;

/** The secrets typed so far, by request and name. They are only in memory, and outlast a look at the code. */
export const typedSecrets = $state<Partial<Record<string, Record<string, string>>>>({});
