// `net.Socket` and `tls.TLSSocket`. Packages make one as they load, so it fails only when it is used.

import type { Done } from 'readable-stream/lib/stream.js';

import { unsupported } from '../shared/errors.ts';

export const SOCKETS = 'Use fetch(), or node:http and node:https as clients';

export function socketClass(name: string): object {
  const { Duplex } = load('node/stream').stream;
  const refusal = () => unsupported(name, SOCKETS);
  return class Socket extends Duplex {
    /** Private to Node. Every HTTP/2 client that wraps a stream as a socket takes a class from it. */
    readonly _handle = { _parentWrap: this };

    connect(): never {
      throw refusal();
    }

    override _read(): void {
      this.destroy(refusal());
    }

    override _write(_: unknown, __: string, done: Done): void {
      done(refusal());
    }
  };
}
