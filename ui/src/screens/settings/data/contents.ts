import type { Contents } from '#api';
import { plural } from '#lib/format';

/** As in "3 capabilities, 1 agent". Empty when there is nothing. */
export function describe(contents: Contents): string {
  const parts: [number, string, string?][] = [
    [contents.capabilities, 'capability', 'capabilities'],
    [contents.agents, 'agent'],
    [contents.secrets, 'secret'],
    [contents.grants, 'grant'],
    [contents.schedules, 'schedule'],
    [contents.kv_keys, 'KV key'],
    [contents.databases, 'database'],
    [contents.certificates, 'certificate'],
    [contents.upstreams, 'upstream'],
    [contents.servers, 'MCP server'],
  ];
  return parts
    .filter(([count]) => count > 0)
    .map((part) => plural(...part))
    .join(', ');
}
