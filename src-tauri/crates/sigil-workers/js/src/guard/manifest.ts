// What `Program` in src/program.rs says about the modules beside the guard.

export interface Manifest {
  publicKey: string;
  /** Set when the capability is published. */
  keyHash: string | null;
  /** Set when it is published, and runs by itself. */
  schedule: Schedule | null;
  /** The capability, and then its dependencies. */
  units: [UnitEntry, ...UnitEntry[]];
}

export interface Schedule {
  /** As its author wrote it. */
  cron: string;
  /** The same in five fields. */
  minutes: string;
  timezone: string;
  input: unknown;
}

export interface UnitEntry {
  name: string;
  version: number;
  isExecute: boolean;
  /** How much of the module's first line is not the author's. */
  firstColumn: number;
  schema: unknown;
  /** The name that the unit knows, and the one in the script's `env`. */
  bindings: [name: string, slot: string][];
  requires: [alias: string, name: string][];
}

export type Env = Record<string, unknown> & { BUILD: string };
