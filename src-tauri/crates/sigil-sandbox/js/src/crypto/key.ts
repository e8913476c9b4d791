export interface KeyAlgorithm {
  name: string;
  hash: { name: string };
  length: number;
}

/** What a key really is. The script sees copies, so changing those changes nothing. */
export interface Material {
  algorithm: KeyAlgorithm;
  extractable: boolean;
  usages: string[];
  bytes: Uint8Array;
}

const KEY = {};

export let materialOf: (key: unknown) => Material;

export class CryptoKey {
  readonly usages: string[];
  readonly algorithm: KeyAlgorithm;
  readonly extractable: boolean;
  readonly type = 'secret';
  readonly #material: Material;

  static {
    materialOf = (key) => {
      if (!(key instanceof CryptoKey)) throw new TypeError('The key is not a CryptoKey.');
      return key.#material;
    };
  }

  constructor(key: unknown, material: Material) {
    if (key !== KEY) throw new TypeError('Illegal constructor');
    this.usages = [...material.usages];
    this.algorithm = { ...material.algorithm, hash: { ...material.algorithm.hash } };
    this.extractable = material.extractable;
    this.#material = material;
  }
}

export function keyFrom(material: Material): CryptoKey {
  return new CryptoKey(KEY, material);
}
