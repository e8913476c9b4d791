// Hashes and ciphers are streams, but are seldom used as such, and a stream's state is costly to make.

import { initialiseAs } from '../shared/functions.ts';

const { Transform } = load('node/stream').stream;

const STATES = ['_readableState', '_writableState'];

function Lazy(): void {
  // The state is made when it is first asked for.
}
Lazy.prototype = Object.create(Transform.prototype) as object;

for (const name of STATES) {
  Object.defineProperty(Lazy.prototype, name, {
    get(this: object): unknown {
      for (const state of STATES) Object.defineProperty(this, state, { writable: true, configurable: true });
      initialiseAs(Transform, this);
      return Reflect.get(this, name);
    },
  });
}

export const LazyTransform = Lazy as unknown as typeof Transform;
