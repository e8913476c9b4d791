import type { RuntimeEvent } from '../types';

/** How the page reaches the runtime as the owner. Its methods reject with a `Failure`. */
export interface Host {
  /** What request URLs start with. */
  readonly origin: string;

  /** Resolves once requests can be made. Rejects with the code `unauthorized` if that takes a sign-in. */
  open(ownerToken?: string): Promise<void>;

  fetch(request: Request): Promise<Response>;

  /** Delivers events, of which the first is `sync`, and settles when they stop. */
  watch(deliver: (event: RuntimeEvent) => void, signal: AbortSignal): Promise<void>;
}
