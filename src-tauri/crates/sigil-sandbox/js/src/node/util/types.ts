// `util.types`, which asks the engine what a value is, since a prototype or a tag can be borrowed.

declare const native: {
  classOf(value: unknown): string | undefined;
  isProxy(value: unknown): boolean;
};

export const { classOf } = native;

const TYPED_ARRAYS = `BigInt64Array BigUint64Array Float16Array Float32Array Float64Array Int8Array Int16Array
  Int32Array Uint8Array Uint8ClampedArray Uint16Array Uint32Array`.split(/\s+/);
const BOXES = ['BigInt', 'Boolean', 'Number', 'String', 'Symbol'];
const PLAIN = 'ArrayBuffer DataView Date Map Promise RegExp Set SharedArrayBuffer WeakMap WeakSet'.split(' ');

function among(...classes: string[]): (value: unknown) => boolean {
  return (value) => classes.includes(classOf(value) ?? '');
}

function tagged(pattern: RegExp): (value: unknown) => boolean {
  return (value) => pattern.test(Object.prototype.toString.call(value));
}

export const types = {
  ...Object.fromEntries([...TYPED_ARRAYS, ...PLAIN].map((name) => [`is${name}`, among(name)])),
  ...Object.fromEntries(BOXES.map((name) => [`is${name}Object`, among(name)])),
  isAnyArrayBuffer: among('ArrayBuffer', 'SharedArrayBuffer'),
  isArgumentsObject: among('Arguments'),
  isArrayBufferView: among('DataView', ...TYPED_ARRAYS),
  isAsyncFunction: among('AsyncFunction', 'AsyncGeneratorFunction'),
  isBoxedPrimitive: among(...BOXES),
  isCryptoKey: tagged(/ CryptoKey]/),
  isExternal: () => false,
  isGeneratorFunction: among('GeneratorFunction', 'AsyncGeneratorFunction'),
  isGeneratorObject: among('Generator', 'AsyncGenerator'),
  isKeyObject: tagged(/ KeyObject]/),
  isMapIterator: among('Map Iterator'),
  isModuleNamespaceObject: tagged(/ Module]/),
  isNativeError: among('Error'),
  isProxy: native.isProxy,
  isSetIterator: among('Set Iterator'),
  isTypedArray: among(...TYPED_ARRAYS),
};
