// The engine's `toLocale…` methods ignore their locale. These stand in for them, and load `Intl`.

import type { Group, Method } from '../intl/index.ts';

let intl: Group | undefined;

function install(owner: object, name: string, method = name as Method): void {
  const value = function (this: unknown, ...args: unknown[]) {
    return (intl ??= load('intl')).methods[method](this, ...args);
  };
  Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}

export function installLocaleMethods(): void {
  install(Array.prototype, 'toLocaleString', 'array');
  install(Object.getPrototypeOf(Uint8Array.prototype) as object, 'toLocaleString', 'array');
  install(BigInt.prototype, 'toLocaleString', 'bigint');
  install(Number.prototype, 'toLocaleString', 'number');
  install(Date.prototype, 'toLocaleString', 'date');
  install(Date.prototype, 'toLocaleDateString');
  install(Date.prototype, 'toLocaleTimeString');
  install(String.prototype, 'localeCompare');
  install(String.prototype, 'toLocaleLowerCase');
  install(String.prototype, 'toLocaleUpperCase');
}
