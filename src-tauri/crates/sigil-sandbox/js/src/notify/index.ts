// `NOTIFY`: tells the owner something, on the desktop and in the inbox.

import { ask, type OnReply } from '../shared/host.ts';
import { isObject, toText } from '../shared/webidl.ts';

declare const native: {
  send(title: string, body: string, onReply: OnReply<undefined>): void;
};

function textOf(value: unknown): string {
  const isData = isObject(value) && !(value instanceof Error);
  return toText(isData ? JSON.stringify(value, (_, inner) => plain(inner), 2) : (value ?? ''));
}

/** JSON would make `{}` of these. */
function plain(value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return value instanceof Error || typeof value === 'bigint' ? toText(value) : value;
}

/** Nobody is there to read an error, so a field of another name joins the body. */
async function send(message: unknown, more?: unknown): Promise<void> {
  const fields = isObject(message) && !(message instanceof Error) ? message : { title: message, body: more };
  const { title, ...rest } = fields as Record<string, unknown>;
  const lines = Object.entries(rest)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => (/^(body|message|text|url)$/.test(name) ? '' : `${name}: `) + textOf(value));
  await ask<undefined>((onReply) => {
    native.send(textOf(title), lines.join('\n'), onReply);
  }).catch(load('core').rethrowHere());
}

const group = { open: () => ({ send }) };

export type Group = typeof group;
provide(group);
