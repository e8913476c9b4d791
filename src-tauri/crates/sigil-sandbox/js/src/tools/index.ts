// `MCP:SERVER`: the tools of one of the owner's MCP servers, called as functions.

import { ask, type OnReply } from '../shared/host.ts';
import { toText } from '../shared/webidl.ts';

declare const native: {
  call(binding: string, tool: string, input: string, onReply: OnReply<{ json: string }>): void;
};

interface Result {
  content: { type: string; text?: string; resource?: { text?: string } }[];
  structuredContent?: unknown;
  isError?: boolean;
}

/** Gives the MCP result, with `text` and `json()` beside its own fields. One that is an error is thrown. */
async function call(binding: string, tool: string, input: unknown): Promise<Result> {
  const { json } = await ask<{ json: string }>((onReply) => {
    native.call(binding, tool, toText(JSON.stringify(input ?? {})), onReply);
  }).catch(load('core').rethrowHere());
  const result = JSON.parse(json) as Result;
  const text = result.content.flatMap((block) => block.text ?? block.resource?.text ?? []).join('\n');
  if (result.isError) throw Object.assign(new Error(`${binding}.${tool} failed: ${text}`), { result });
  // The text comes first, since many servers' structured content only wraps it.
  const parsed = (): unknown => {
    try {
      return JSON.parse(text);
    } catch (error) {
      if (result.structuredContent === undefined) throw error;
      return result.structuredContent;
    }
  };
  return Object.defineProperties(result, {
    text: { value: text, configurable: true, writable: true },
    json: { value: parsed, configurable: true },
  });
}

/** The server's tools can change while this code is resident, so any name is taken for one. */
function open(binding: string): object {
  const isTool = (name: string | symbol): name is string =>
    typeof name === 'string' && !['then', 'toJSON'].includes(name) && !(name in Object.prototype);
  return new Proxy(
    {},
    {
      get: (target, name): unknown =>
        isTool(name) ? (input?: unknown) => call(binding, name, input) : Reflect.get(target, name),
    },
  );
}

const group = { open };

export type Group = typeof group;
provide(group);
