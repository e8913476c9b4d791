// `node:http` and `node:https`, as clients. Every request is a `fetch`, and so obeys the same rules.

import type { Listener } from 'events';
import { maxHeaderSize, METHODS, STATUS_CODES } from 'unenv/node/internal/http/constants';

import { coded, refusals } from '../shared/errors.ts';
import { initialiseAs, oldStyleClass } from '../shared/functions.ts';
import { OutgoingMessage, validateHeaderName, validateHeaderValue } from './outgoing.ts';
import { ClientRequest, type Options } from './request.ts';
import { IncomingMessage } from './response.ts';

const { EventEmitter } = load('node/events');

const NO_SERVER = 'A capability is called through the port: export a fetch handler';

/** It only keeps its options, since the parent makes the connections. */
function agentClass(protocol: string, defaultPort: number): new (options?: object) => object {
  class Agent extends EventEmitter {
    getName({ host = 'localhost', port = '' } = {}): string {
      return `${host}:${port}:`;
    }

    destroy(): void {
      // It has no sockets.
    }
  }
  return oldStyleClass(Agent, (agent, options: { keepAlive?: boolean; maxSockets?: number } = {}) => {
    initialiseAs(EventEmitter, agent);
    const { keepAlive = false, maxSockets = Infinity } = options;
    const pools = { freeSockets: {}, requests: {}, sockets: {} };
    Object.assign(agent, pools, { defaultPort, protocol, keepAlive, maxSockets, options: { ...options } });
  });
}

function client(protocol: string, defaultPort: number): object {
  /** It takes a URL or options or both, and then a callback. */
  function request(...args: unknown[]): ClientRequest {
    const onResponse = args.find((arg) => typeof arg === 'function') as Listener | undefined;
    const { URL, urlToHttpOptions } = load('node/url').url;
    if (typeof args[0] === 'string' && !URL.canParse(args[0]))
      throw coded('ERR_INVALID_URL', 'Invalid URL', TypeError);
    const [first, second] = typeof args[0] === 'string' ? [new URL(args[0]), args[1]] : args;
    const given = (first instanceof URL ? { ...urlToHttpOptions(first), ...(second as object) } : first) as
      Partial<Options> | undefined;
    if (given?.protocol && given.protocol !== protocol) {
      const message = `Protocol "${given.protocol}" not supported. Expected "${protocol}"`;
      throw coded('ERR_INVALID_PROTOCOL', message, TypeError);
    }
    return new ClientRequest({ ...given, protocol }, onResponse);
  }

  const Agent = agentClass(protocol, defaultPort);
  return {
    Agent,
    globalAgent: new Agent({ keepAlive: true }),
    request,
    get: (...args: unknown[]) => request(...args).end(),
    ...refusals(protocol.slice(0, -1), 'Server createServer', NO_SERVER),
  };
}

const http = {
  ...client('http:', 80),
  ...refusals('http', 'ServerResponse', NO_SERVER),
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  METHODS,
  STATUS_CODES,
  maxHeaderSize,
  validateHeaderName,
  validateHeaderValue,
};

const group = { http, https: client('https:', 443) };

export type Group = typeof group;
provide(group);
