// `node:diagnostics_channel`. Only scripts publish: the sandbox's own modules do not.

import { type AnyFunction, refusals, toFunction } from '../shared/errors.ts';

type Name = string | symbol;
type Context = Record<string, unknown>;

const STAGES = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'] as const;
type Stages<Value> = Record<(typeof STAGES)[number], Value>;

const named = new Map<Name, Channel>();

class Channel {
  #subscribers: AnyFunction[] = [];

  constructor(readonly name: Name) {}

  get hasSubscribers(): boolean {
    return this.#subscribers.length > 0;
  }

  subscribe(subscriber: unknown): void {
    this.#subscribers = [...this.#subscribers, toFunction(subscriber, 'subscription')];
  }

  unsubscribe(subscriber: unknown): boolean {
    const place = this.#subscribers.indexOf(subscriber as AnyFunction);
    if (place !== -1) this.#subscribers = this.#subscribers.toSpliced(place, 1);
    return place !== -1;
  }

  publish(message: unknown): void {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        load('scope').reportError(error);
      }
    }
  }

  runStores(message: unknown, work: AnyFunction, self?: unknown, ...args: unknown[]): unknown {
    this.publish(message);
    return work.apply(self, args);
  }
}
Object.assign(Channel.prototype, refusals('Channel', 'bindStore unbindStore', 'Use subscribe'));

function channel(name: Name): Channel {
  const found = named.get(name) ?? new Channel(name);
  named.set(name, found);
  return found;
}

function tracingChannel(source: string | Stages<Channel>): object {
  const stageOf = (stage: keyof Stages<Channel>) =>
    typeof source === 'string' ? channel(`tracing:${source}:${stage}`) : source[stage];
  const stages = Object.fromEntries(STAGES.map((stage) => [stage, stageOf(stage)])) as Stages<Channel>;
  const noteError = (context: Context, error: unknown) => {
    stages.error.publish(Object.assign(context, { error }));
  };
  const trace = (context: Context, work: () => unknown) => {
    stages.start.publish(context);
    try {
      return work();
    } catch (error) {
      noteError(context, error);
      throw error;
    } finally {
      stages.end.publish(context);
    }
  };
  const resume = (context: Context, work: AnyFunction = () => undefined) => {
    try {
      return stages.asyncStart.runStores(context, work);
    } finally {
      stages.asyncEnd.publish(context);
    }
  };

  return {
    ...stages,
    get hasSubscribers() {
      return STAGES.some((stage) => stages[stage].hasSubscribers);
    },
    subscribe(handlers: Partial<Stages<unknown>>) {
      for (const stage of STAGES) if (handlers[stage]) stages[stage].subscribe(handlers[stage]);
    },
    unsubscribe: (handlers: Partial<Stages<unknown>>) =>
      !STAGES.map((stage) => !handlers[stage] || stages[stage].unsubscribe(handlers[stage])).includes(false),
    traceSync: (work: AnyFunction, context: Context = {}, self?: unknown, ...args: unknown[]) =>
      trace(context, () => (context.result = work.apply(self, args))),
    tracePromise: (work: AnyFunction, context: Context = {}, self?: unknown, ...args: unknown[]) =>
      Promise.resolve(trace(context, () => work.apply(self, args)))
        .then(
          (result) => (context.result = result),
          (error: unknown) => {
            noteError(context, error);
            throw error;
          },
        )
        .finally(() => resume(context)),
    traceCallback(
      work: AnyFunction,
      position = -1,
      context: Context = {},
      self?: unknown,
      ...args: unknown[]
    ) {
      const callback = toFunction(args.at(position));
      const traced = (...results: unknown[]) => {
        if (results[0]) noteError(context, results[0]);
        else context.result = results[1];
        return resume(context, () => callback(...results));
      };
      return trace(context, () => work.apply(self, args.with(position, traced)));
    },
  };
}

export const channels = {
  Channel,
  channel,
  hasSubscribers: (name: Name) => named.get(name)?.hasSubscribers ?? false,
  subscribe: (name: Name, subscriber: unknown) => {
    channel(name).subscribe(subscriber);
  },
  unsubscribe: (name: Name, subscriber: unknown) => channel(name).unsubscribe(subscriber),
  tracingChannel,
};
