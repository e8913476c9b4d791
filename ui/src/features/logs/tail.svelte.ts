import { api, connection, Failure, type LogEntry } from '#api';
import { visible } from '#lib/visible';

const MAX_KEPT = 500;
/** Gathers a flood of entries into a few redraws a second. */
const THROTTLE_MS = 400;

/** A capability's or a server's log, followed for as long as the component that made this lives. */
export class LogTail {
  value = $state.raw<LogEntry[]>();
  failure = $state.raw<Failure>();
  #attempt = $state(0);

  /** With a `request` id, only what that call logged. */
  constructor(name: () => string, request: () => string | undefined) {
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

  async #follow(name: string, request_id: string | undefined, signal: AbortSignal): Promise<never> {
    let { items, cursor } = await api.logs(name, { request_id }, signal);
    this.value = items;
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, THROTTLE_MS));
      // The runtime holds this request until there is an entry.
      ({ items, cursor } = await api.logs(
        name,
        { request_id, after: cursor, limit: MAX_KEPT, wait: 60 },
        signal,
      ));
      if (items.length > 0) this.value = [...this.value, ...items].slice(-MAX_KEPT);
    }
  }
}
