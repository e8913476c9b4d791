import { api, connection, Failure, type LogEntry } from '#api';
import { visible } from '#lib/visible';

const MAX_KEPT = 500;
/** Gathers a flood of entries into a few redraws a second. */
const THROTTLE_MS = 400;

/** A capability's or a server's log, followed for as long as the component that made this lives. */
export class LogTail {
  value = $state.raw<LogEntry[]>();
  failure = $state.raw<Failure>();
  /** How many older entries the runtime has. */
  earlier = $state(0);
  #kept = MAX_KEPT;
  readonly #name: () => string;
  readonly #request: () => string | undefined;
  #signal: AbortSignal | undefined;
  #attempt = $state(0);

  /** With a `request` id, only what that call logged. */
  constructor(name: () => string, request: () => string | undefined) {
    this.#name = name;
    this.#request = request;
    $effect(() => {
      if (!visible()) return;
      // Reading `#attempt` makes `refresh` run this again.
      const [followed, id] = [name(), request(), this.#attempt];
      const following = new AbortController();
      this.#follow(followed, id, following.signal).catch((thrown: unknown) => {
        if (!following.signal.aborted) this.failure = Failure.from(thrown);
      });
      return () => following.abort();
    });
    $effect(() =>
      connection.listen(({ event }) => {
        if (event === 'sync' && this.failure) this.refresh();
      }),
    );
  }

  refresh(): void {
    this.failure = undefined;
    this.#attempt++;
  }

  async showEarlier(): Promise<void> {
    const [before, signal] = [this.value?.[0]?.id, this.#signal];
    if (before === undefined || !signal) return;
    // Until the answer comes, nothing may be dropped from the top, or a gap would open.
    this.#kept = Infinity;
    try {
      const { items, earlier } = await api.logs(
        this.#name(),
        { request_id: this.#request(), before },
        signal,
      );
      this.value = [...items, ...(this.value ?? [])];
      this.earlier = earlier;
    } catch (thrown) {
      if (!signal.aborted) throw thrown;
    } finally {
      this.#kept = (this.value?.length ?? 0) + MAX_KEPT;
    }
  }

  async #follow(name: string, request_id: string | undefined, signal: AbortSignal): Promise<never> {
    this.#signal = signal;
    const first = await api.logs(name, { request_id }, signal);
    let { items, cursor } = first;
    this.value = items;
    this.earlier = first.earlier;
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, THROTTLE_MS));
      // The runtime holds this request until there is an entry.
      ({ items, cursor } = await api.logs(
        name,
        { request_id, after: cursor, limit: MAX_KEPT, wait: 60 },
        signal,
      ));
      if (items.length === 0) continue;
      const all: LogEntry[] = [...this.value, ...items];
      this.value = all.slice(-this.#kept);
      this.earlier += all.length - this.value.length;
    }
  }
}
