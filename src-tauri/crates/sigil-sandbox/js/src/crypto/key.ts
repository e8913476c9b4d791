import type { KeyAlgorithm, Material } from '../shared/algorithm.ts';
import { isObject } from '../shared/webidl.ts';

const KEY = {};

export let materialOf: (key: unknown) => Material;

export class CryptoKey {
  readonly usages: string[];
  readonly algorithm: KeyAlgorithm;
  readonly extractable: boolean;
  readonly type: string;
  readonly #material: Material;

  static {
    materialOf = (key) => {
      if (!isObject(key) || !(#material in key)) throw new TypeError('The key is not a CryptoKey.');
      return key.#material;
    };
  }

  constructor(key: unknown, material: Material) {
    if (key !== KEY) throw new TypeError('Illegal constructor');
    const { hash, publicExponent } = material.algorithm;
    this.usages = [...material.usages];
    this.algorithm = {
      ...material.algorithm,
      ...(hash && { hash: { ...hash } }),
      ...(publicExponent && { publicExponent: publicExponent.slice() }),
    };
    this.extractable = material.extractable;
    this.type = material.type;
    this.#material = material;
  }
}

export function keyFrom(material: Material): CryptoKey {
  return new CryptoKey(KEY, material);
}
