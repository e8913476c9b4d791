/** The agent that the owner's own capabilities belong to. */
export const OWNER = 'owner';

/** What each form of source is. */
export const SIGNATURES = {
  execute: 'async (input, deps, env)',
  code: 'ES module with fetch',
};

/** How a KV store or a database is named on screen, and in a link. */
export function storeName(agent: string, name: string): string {
  return `${agent}/${name}`;
}

/** The name that a deploy takes, beside the agent's. */
export function shortName({ capability, agent }: { capability: string; agent: string }): string {
  return capability.slice(`${agent}--`.length);
}

/** A short name means one of `agent`'s own. */
export function fullName(name: string, agent: string): string {
  return name.includes('--') ? name : `${agent}--${name}`;
}
