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

const group = { bind };

export type Group = typeof group;
provide(group);
