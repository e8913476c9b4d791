import { api, type CapabilityDetail, type TrafficCall } from '#api';
import { OWNER } from '../../../features/capabilities/names';

export interface Progress {
  /** Without the owner, who needs no connecting. */
  agents: string[];
  /** The newest. */
  capability?: CapabilityDetail;
  /** The latest call to the version of it that serves. */
  call?: TrafficCall;
}

export const progressRoutes = [api.agents, api.capabilities, api.traffic];

export async function readProgress(): Promise<Progress> {
  const [all, listed] = await Promise.all([
    api.agents(),
    api.capabilities({ sort: 'created_at', order: 'desc', limit: 1 }),
  ]);
  const capability = listed.items[0] && (await api.definition(listed.items[0].capability));
  const [call] = capability ? (await api.traffic({ target: capability.capability, limit: 1 })).items : [];
  return {
    agents: all.map(({ agent }) => agent).filter((agent) => agent !== OWNER),
    capability,
    call: call?.version === capability?.version ? call : undefined,
  };
}

export const hasAnswered = ({ capability, call }: Progress) =>
  capability?.status === 'serving' && call?.outcome === 'ok' && call.status < 400;
