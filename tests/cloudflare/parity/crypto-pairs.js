import { attempt, complaint, defined, differs, each, hex, utf8 } from './kit/index.js';
import { made, pairOf, pkcs8 } from './kit/keys.js';

const { subtle } = crypto;
const MESSAGE = utf8('message');
const CURVES = ['P-256', 'P-384', 'P-521'];
const DERIVE = ['deriveBits', 'deriveKey'];
const ECDSA = { name: 'ECDSA', hash: 'SHA-256' };
const rsa = (name, hash = 'SHA-256') => ({ name, hash });
const signing = (algorithm) => pairOf(algorithm, ['sign'], ['verify']);
const ecdsa = (namedCurve = 'P-256') => signing({ name: 'ECDSA', namedCurve });
const oaep = (hash) => pairOf(rsa('RSA-OAEP', hash), ['decrypt', 'unwrapKey'], ['encrypt', 'wrapKey']);
const AGREEING = [...CURVES.map((namedCurve) => ({ name: 'ECDH', namedCurve })), { name: 'X25519' }];
const digest = async (bytes) => hex(await subtle.digest('SHA-1', bytes));

/** Digests, but for the short fields of a JSON Web Key. */
async function exported(format, key) {
  const data = await subtle.exportKey(format, key);
  if (format !== 'jwk') return digest(data);
  return [
    Object.entries(defined(data)).map(([name, value]) => (value.length > 20 ? name : [name, value])),
    await digest(utf8(JSON.stringify(data))),
  ];
}

const everyFormat = (pair) =>
  each([pair.privateKey, pair.publicKey], async (key) => [
    key,
    await each(['raw', 'spki', 'pkcs8', 'jwk'], (format) => exported(format, key)),
  ]);

async function signed(algorithm, { privateKey, publicKey }) {
  const signature = await subtle.sign(algorithm, privateKey, MESSAGE);
  return [
    signature.byteLength,
    ...(await each([MESSAGE, utf8('other')], (data) => subtle.verify(algorithm, publicKey, signature, data))),
  ];
}

async function changedJwks(pair, usage, changes) {
  const jwk = await subtle.exportKey('jwk', pair.privateKey);
  return each(
    changes(jwk),
    async (change) =>
      (await subtle.importKey('jwk', { ...jwk, ...change }, pair.privateKey.algorithm, true, [usage])).type,
  );
}

export default {
  ecdsaFormats: () => each(CURVES, async (curve) => everyFormat(await ecdsa(curve))),
  ed25519Formats: async () => everyFormat(await signing({ name: 'Ed25519' })),
  x25519Formats: async () => everyFormat(await pairOf({ name: 'X25519' }, DERIVE, [])),
  ecdhFormats: async () => everyFormat(await pairOf(AGREEING[0], DERIVE, [])),
  rsaFormats: async () => everyFormat(await signing(rsa('RSASSA-PKCS1-v1_5'))),
  rsaNames: () =>
    each(['SHA-1', 'SHA-384'], async (hash) =>
      each(
        [
          await signing(rsa('RSASSA-PKCS1-v1_5', hash)),
          await signing(rsa('RSA-PSS', hash)),
          await oaep(hash),
        ],
        async (pair) => (await subtle.exportKey('jwk', pair.publicKey)).alg,
      ),
    ),
  publicKeysReadBack: async () =>
    each(
      [await ecdsa('P-521'), await signing({ name: 'Ed25519' }), await signing(rsa('RSA-PSS'))],
      ({ publicKey }) =>
        each(['raw', 'spki'], async (format) =>
          exported(
            'jwk',
            await subtle.importKey(
              format,
              await subtle.exportKey(format, publicKey),
              publicKey.algorithm,
              true,
              ['verify'],
            ),
          ),
        ),
    ),
  compressedPoint: async () => {
    const { publicKey } = await ecdsa();
    const point = new Uint8Array(await subtle.exportKey('raw', publicKey));
    const key = await subtle.importKey(
      'raw',
      Uint8Array.of(2 + (point[64] & 1), ...point.subarray(1, 33)),
      publicKey.algorithm,
      true,
      ['verify'],
    );
    return subtle.exportKey('raw', key);
  },
  damagedKeys: () =>
    each([{ name: 'ECDSA', namedCurve: 'P-256' }, { name: 'Ed25519' }, rsa('RSA-PSS')], (algorithm) =>
      each(
        [
          ['raw', 'verify'],
          ['spki', 'verify'],
          ['pkcs8', 'sign'],
        ],
        ([format, usage]) => subtle.importKey(format, new Uint8Array(65).fill(4), algorithm, true, [usage]),
      ),
    ),
  keyOfAnotherKind: () =>
    each(
      [
        { name: 'ECDSA', namedCurve: 'P-384' },
        { name: 'ECDSA', namedCurve: 'P-1' },
        { name: 'ECDSA' },
        rsa('RSA-PSS'),
        { name: 'RSA-PSS' },
      ],
      (algorithm) => subtle.importKey('pkcs8', pkcs8('P-256'), algorithm, true, ['sign']),
    ),
  privateUsages: () =>
    each([[], ['verify'], ['sign', 'verify']], (usages) =>
      subtle.importKey('pkcs8', pkcs8('P-256'), { name: 'ECDSA', namedCurve: 'P-256' }, true, usages),
    ),
  ecJwks: async () =>
    changedJwks(await ecdsa(), 'sign', (jwk) => [
      {},
      { crv: 'P-384' },
      { kty: 'RSA' },
      { alg: 'ES256' },
      { alg: 'ES384' },
      { use: 'enc' },
      { x: jwk.y },
      { y: undefined },
      { d: jwk.x },
      { d: undefined },
    ]),
  edJwks: async () =>
    changedJwks(await signing({ name: 'Ed25519' }), 'sign', () => [
      {},
      { crv: 'X25519' },
      { alg: 'EdDSA' },
      { alg: 'Ed25519' },
      { alg: 'ES256' },
      { d: 'AAAA' },
    ]),
  rsaJwks: async () =>
    changedJwks(await signing(rsa('RSA-PSS')), 'sign', () => [
      {},
      { alg: 'PS384' },
      { n: undefined },
      { kid: 'a', x5c: ['b'] },
    ]),

  ecdsa: () =>
    each(CURVES, async (curve) =>
      each(['SHA-1', 'SHA-256', 'SHA-512', undefined], async (hash) =>
        signed({ name: 'ECDSA', hash }, await ecdsa(curve)),
      ),
    ),
  ecdsaOfOthers: () =>
    each(CURVES, async (curve) =>
      each([made(curve), made(curve).subarray(1), new Uint8Array(made(curve).length)], async (signature) =>
        subtle.verify(ECDSA, (await ecdsa(curve)).publicKey, signature, MESSAGE),
      ),
    ),
  wrongHalf: async () => {
    const { privateKey, publicKey } = await ecdsa();
    return [
      await attempt(() => subtle.sign(ECDSA, publicKey, MESSAGE)),
      await attempt(() => subtle.verify(ECDSA, privateKey, made('P-256'), MESSAGE)),
    ];
  },
  ed25519: async () => {
    const pair = await signing({ name: 'Ed25519' });
    return [
      await subtle.sign('Ed25519', pair.privateKey, MESSAGE),
      await signed('Ed25519', pair),
      await attempt(() => subtle.verify('Ed25519', pair.publicKey, MESSAGE, MESSAGE)),
    ];
  },
  ed25519ByItsOldName: async () => {
    const algorithm = { name: 'NODE-ED25519', namedCurve: 'NODE-ED25519' };
    const pair = await subtle.generateKey(algorithm, true, ['sign', 'verify']);
    const publicKey = await subtle.importKey(
      'raw',
      await subtle.exportKey('raw', pair.publicKey),
      algorithm,
      true,
      ['verify'],
    );
    return [publicKey, await signed('NODE-ED25519', { ...pair, publicKey })];
  },
  pkcs1: () =>
    each(['SHA-1', 'SHA-256', 'SHA-384', 'SHA-512'], async (hash) => {
      const pair = await signing(rsa('RSASSA-PKCS1-v1_5', hash));
      return [
        await digest(await subtle.sign('RSASSA-PKCS1-v1_5', pair.privateKey, MESSAGE)),
        await signed('RSASSA-PKCS1-v1_5', pair),
      ];
    }),
  pss: () =>
    each([0, 32, 222, 223, -1, undefined], async (saltLength) =>
      signed({ name: 'RSA-PSS', saltLength }, await signing(rsa('RSA-PSS'))),
    ),
  pssOfOthers: () =>
    each([20, 32], async (saltLength) =>
      subtle.verify(
        { name: 'RSA-PSS', saltLength },
        (await signing(rsa('RSA-PSS'))).publicKey,
        made('PSS'),
        MESSAGE,
      ),
    ),
  oaep: () =>
    each([0, 190, 191], async (length) => {
      const { privateKey, publicKey } = await oaep();
      return (
        await subtle.decrypt(
          'RSA-OAEP',
          privateKey,
          await subtle.encrypt('RSA-OAEP', publicKey, new Uint8Array(length)),
        )
      ).byteLength;
    }),
  oaepOfOthers: () =>
    each([Uint8Array.of(255, 0), undefined], async (label) =>
      subtle.decrypt({ name: 'RSA-OAEP', label }, (await oaep()).privateKey, made('OAEP')),
    ),
  oaepWraps: async () => {
    const { privateKey, publicKey } = await oaep('SHA-1');
    const wrapped = await subtle.wrapKey('pkcs8', (await ecdsa()).privateKey, publicKey, 'RSA-OAEP');
    return exported(
      'pkcs8',
      await subtle.unwrapKey(
        'pkcs8',
        wrapped,
        privateKey,
        'RSA-OAEP',
        { name: 'ECDSA', namedCurve: 'P-256' },
        true,
        ['sign'],
      ),
    );
  },

  agreed: () =>
    each(AGREEING, async (algorithm) => {
      const { privateKey, publicKey } = await pairOf(algorithm, DERIVE, []);
      return each([null, 0, 13, 256, 1024], (length) =>
        subtle.deriveBits({ name: algorithm.name, public: publicKey }, privateKey, length),
      );
    }),
  agreedByBoth: () =>
    each(AGREEING, async (algorithm) => {
      const [a, b] = await each([1, 2], () => subtle.generateKey(algorithm, false, DERIVE));
      const derive = async (ours, theirs) =>
        hex(
          await subtle.exportKey(
            'raw',
            await subtle.deriveKey(
              { name: algorithm.name, public: theirs.publicKey },
              ours.privateKey,
              { name: 'AES-GCM', length: 128 },
              true,
              ['encrypt'],
            ),
          ),
        );
      return [a, (await derive(a, b)) === (await derive(b, a))];
    }),
  agreedWithTheWrongKey: async () => {
    const [ours, ...others] = await each(AGREEING, (algorithm) => pairOf(algorithm, DERIVE, []));
    return each(
      [ours.privateKey, others[0].publicKey, others[2].publicKey, (await ecdsa()).publicKey, undefined],
      (key) => subtle.deriveBits({ name: 'ECDH', public: key }, ours.privateKey, 8),
    );
  },
  agreedWithZero: async () => {
    const zero = await subtle.importKey('raw', new Uint8Array(32), 'X25519', true, []);
    return subtle.deriveBits(
      { name: 'X25519', public: zero },
      (await pairOf({ name: 'X25519' }, DERIVE, [])).privateKey,
      8,
    );
  },

  generated: () =>
    each(
      [
        { ...ECDSA, namedCurve: 'P-384' },
        { name: 'ed25519' },
        { ...rsa('RSA-PSS'), saltLength: 8, modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) },
      ],
      async (algorithm) => {
        const pair = await subtle.generateKey(algorithm, false, ['verify', 'sign']);
        return [pair, await signed(algorithm, pair)];
      },
    ),
  generatedUsages: () =>
    each(
      [[], ['verify'], ['sign'], ['encrypt']],
      async (usages) => (await subtle.generateKey('Ed25519', true, usages)).publicKey.usages,
    ),
  generatedRsa: () =>
    each(
      [
        { publicExponent: Uint8Array.of(3) },
        { publicExponent: Uint8Array.of(4) },
        { publicExponent: Uint8Array.of(5) },
        { publicExponent: undefined },
        { modulusLength: 1025 },
        { modulusLength: 0 },
        { modulusLength: undefined },
        { modulusLength: 1 << 20 },
      ],
      async (rest) => {
        const algorithm = {
          ...rsa('RSA-OAEP'),
          modulusLength: 1024,
          publicExponent: Uint8Array.of(1, 0, 1),
          ...rest,
        };
        return (await subtle.generateKey(algorithm, true, ['decrypt'])).publicKey.algorithm;
      },
    ),
  smallRsaKey: differs('RSA keys are made from 1024 to 4096 bits.', 'from 1024 to 4096', () =>
    complaint(
      async () =>
        (
          await subtle.generateKey(
            { ...rsa('RSA-PSS'), modulusLength: 512, publicExponent: Uint8Array.of(1, 0, 1) },
            true,
            ['sign'],
          )
        ).publicKey.type,
    ),
  ),
  postQuantum: () =>
    each(
      ['ML-DSA-65', 'ML-KEM-768', 'ChaCha20-Poly1305', 'AES-OCB', 'Ed448'],
      async (name) => typeof (await subtle.generateKey(name, true, ['sign'])),
    ),
  otherDigests: () => each(['SHA3-256', 'SHA-224'], (name) => subtle.digest(name, MESSAGE)),
};
