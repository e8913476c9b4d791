import { kept, type CapabilityDetail } from '#api';

/** The description and tags as they are being typed. One that is untouched is absent, and so is never sent over a newer one. */
export const labelsOf = ({ capability }: CapabilityDetail) =>
  kept<{ description?: string; tags?: string }>(`labels/${capability}`, {});
