/** Where the runtime names a capability, it may name an MCP server, one agent's copy of it, or one of its tools. */
export interface ServerTarget {
  server: string;
  agent?: string;
  tool?: string;
}

/** Reads `mcp:SERVER`, `mcp:SERVER:AGENT` and `SERVER.TOOL`. A tool's own name may hold dots and hyphens. */
export function serverTarget(name: string): ServerTarget | undefined {
  const [, server, agent] = /^mcp:([^:]+)(?::(.+))?$/.exec(name) ?? [];
  if (server) return { server, agent };
  const dot = name.indexOf('.');
  return dot > 0 ? { server: name.slice(0, dot), tool: name.slice(dot + 1) } : undefined;
}

/** What a server's slot, log and breaker are called. */
export const targetOfServer = (server: string) => `mcp:${server}`;

/** A full name in two: what says whose or what it is, and the rest. */
export function splitName(name: string): [prefix: string, rest: string] {
  const target = serverTarget(name);
  const mark = target ? (target.tool === undefined ? ':' : '.') : '--';
  const end = name.includes(mark) ? name.indexOf(mark) + mark.length : 0;
  return [name.slice(0, end), name.slice(end)];
}
