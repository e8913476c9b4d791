// `deps`: other capabilities, called as functions. The parent runs each in an instance of its own.

import { ask, type OnReply } from '../shared/host.ts';
import { toText } from '../shared/webidl.ts';

declare const native: {
  /** The reply is either JSON text, or the value itself. */
  call(name: string, input: string, onReply: OnReply<{ json?: string; value?: unknown }>): void;
};

function bind(name: string): (input?: unknown) => Promise<unknown> {
  return async (input = {}) => {
    const { json, value } = await ask<{ json?: string; value?: unknown }>((onReply) => {
      native.call(name, toText(JSON.stringify(input)), onReply);
    }).catch(load('core').rethrowHere());
    return json === undefined ? value : (JSON.parse(json) as unknown);
  };
}

/** A full name that follows its short one is not enumerable, so that a loop meets each dependency once. */
function bindAll(names: string[]): object {
  const deps = {};
  for (const [place, name] of names.entries()) {
    const enumerable = !name.endsWith(`--${names[place - 1] ?? ''}`);
    Object.defineProperty(deps, name, { value: bind(name), enumerable, writable: true, configurable: true });
  }
  return deps;
}

const group = { bindAll };

export type Group = typeof group;
provide(group);
