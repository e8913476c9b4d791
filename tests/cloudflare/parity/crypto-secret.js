import { defined, differs, each, hex, streamOf, utf8 } from './kit/index.js';

const { subtle } = crypto;
const BOTH = ['encrypt', 'decrypt'];
const MODES = ['AES-GCM', 'AES-CBC', 'AES-CTR', 'AES-KW'];
const bytes = (length) => Uint8Array.from({ length }, (_, index) => index * 7 + 1);
const usagesOf = (name) => (name === 'AES-KW' ? ['wrapKey', 'unwrapKey'] : [...BOTH, 'wrapKey', 'unwrapKey']);
const aes = (name, length = 16) => subtle.importKey('raw', bytes(length), name, true, usagesOf(name));
const base = (name, text = 'password') =>
  subtle.importKey('raw', utf8(text), name, false, ['deriveBits', 'deriveKey']);
const pbkdf2 = (rest) => ({ name: 'PBKDF2', hash: 'SHA-256', salt: utf8('salt'), iterations: 10, ...rest });
const hkdf = (rest) => ({ name: 'HKDF', hash: 'SHA-256', salt: utf8('salt'), info: utf8('info'), ...rest });

async function bothWays(algorithm, data = bytes(37), keyLength = 16) {
  const key = await aes(algorithm.name, keyLength);
  const sealed = await subtle.encrypt(algorithm, key, data);
  return [hex(sealed), hex(await subtle.decrypt(algorithm, key, sealed)) === hex(data)];
}

export default {
  keySizes: () =>
    each([16, 24, 32, 0, 17], (length) => bothWays({ name: 'AES-GCM', iv: bytes(12) }, bytes(5), length)),
  gcm: () =>
    each(
      [
        { iv: bytes(16) },
        { iv: bytes(1) },
        { iv: bytes(70) },
        { iv: bytes(0) },
        { iv: undefined },
        { iv: 'text' },
        { additionalData: bytes(21) },
        { tagLength: 32 },
        { tagLength: 104 },
        { tagLength: 100 },
        { tagLength: 0 },
      ],
      (rest) => bothWays({ name: 'AES-GCM', iv: bytes(12), ...rest }),
    ),
  cbc: () =>
    each(
      [
        [16, 0],
        [16, 16],
        [16, 37],
        [12, 1],
      ],
      ([iv, length]) => bothWays({ name: 'AES-CBC', iv: bytes(iv) }, bytes(length), 32),
    ),
  ctr: () =>
    each(
      [
        {},
        { length: 128 },
        { length: 8 },
        { length: 2 },
        { length: 1 },
        { length: 0 },
        { length: 129 },
        { length: undefined },
        { counter: bytes(12) },
      ],
      (rest) => bothWays({ name: 'AES-CTR', counter: new Uint8Array(16).fill(255), length: 64, ...rest }),
    ),
  damaged: () =>
    each(
      [
        ['AES-GCM', 0],
        ['AES-GCM', 16],
        ['AES-GCM', 40],
        ['AES-CBC', 0],
        ['AES-CBC', 15],
        ['AES-CBC', 16],
      ],
      async ([name, length]) => subtle.decrypt({ name, iv: bytes(16) }, await aes(name), bytes(length)),
    ),
  large: async () => {
    const sealed = await subtle.encrypt(
      { name: 'AES-GCM', iv: bytes(12) },
      await aes('AES-GCM'),
      new Uint8Array(1 << 20),
    );
    return subtle.digest('SHA-1', sealed);
  },
  wrongKey: async () => {
    const onlyOpens = await subtle.importKey('raw', bytes(16), 'AES-GCM', false, ['decrypt']);
    return each([await aes('AES-CBC'), onlyOpens, {}], (key) =>
      subtle.encrypt({ name: 'aes-gcm', iv: bytes(12) }, key, bytes(1)),
    );
  },
  wrongOperation: async () => {
    const key = await aes('AES-GCM');
    return each(
      [
        () => subtle.sign('AES-GCM', key, bytes(1)),
        () => subtle.sign('Nope', key, bytes(1)),
        () => subtle.digest('AES-GCM', bytes(1)),
        () => subtle.generateKey('PBKDF2', false, ['deriveBits']),
        () => subtle.importKey('raw', bytes(16), 'Nope', true, BOTH),
        () => subtle.generateKey('Nope', true, BOTH),
      ],
      (step) => step(),
    );
  },
  generated: () =>
    each([128, 192, 256, 64, undefined], async (length) => {
      const key = await subtle.generateKey({ name: 'aes-cbc', length }, true, [
        'decrypt',
        'encrypt',
        'decrypt',
      ]);
      return [key, (await subtle.exportKey('raw', key)).byteLength];
    }),
  usages: () =>
    each(
      [[], ['sign'], ['nope'], ['wrapKey']],
      async (usages) => (await subtle.importKey('raw', bytes(16), 'AES-GCM', true, usages)).usages,
    ),
  exported: () => each(MODES, async (name) => defined(await subtle.exportKey('jwk', await aes(name, 24)))),
  formats: () =>
    each(['spki', 'pkcs8', 'nope'], async (format) => subtle.exportKey(format, await aes('AES-GCM'))),
  importFormats: () =>
    each(['spki', 'jwk', 'nope'], (format) => subtle.importKey(format, bytes(16), 'AES-GCM', true, BOTH)),
  notExtractable: async () =>
    subtle.exportKey('raw', await subtle.importKey('raw', bytes(16), 'AES-GCM', false, BOTH)),
  jwks: () =>
    each(
      [
        {},
        { alg: 'A128GCM' },
        { alg: 'A256GCM' },
        { alg: 'A128CBC' },
        { use: 'sig' },
        { use: 'enc' },
        { kty: 'EC' },
        { k: undefined },
        { k: 'AAAA' },
        { key_ops: ['encrypt'] },
        { key_ops: [...BOTH, 'encrypt'] },
        { ext: false },
        { k: 'AAAAAAAAAAAAAAAAAAAAAA==' },
        { k: '+/AAAAAAAAAAAAAAAAAAAA' },
      ],
      async (rest) =>
        subtle.exportKey(
          'raw',
          await subtle.importKey(
            'jwk',
            { kty: 'oct', k: '-_AAAAAAAAAAAAAAAAAAAA', ...rest },
            'AES-GCM',
            true,
            BOTH,
          ),
        ),
    ),
  wrapped: () =>
    each(
      [
        ['raw', { name: 'AES-KW' }],
        ['raw', { name: 'AES-GCM', iv: bytes(12) }],
        ['jwk', { name: 'AES-CBC', iv: bytes(16) }],
      ],
      async ([format, algorithm]) => {
        const wrapper = await aes(algorithm.name, 32);
        const wrapped = await subtle.wrapKey(format, await aes('AES-CTR', 24), wrapper, algorithm);
        const key = await subtle.unwrapKey(format, wrapped, wrapper, algorithm, 'AES-CTR', true, ['encrypt']);
        return [wrapped, key, await subtle.exportKey('raw', key)];
      },
    ),
  wrappedOddLengths: () =>
    each([8, 20], async (length) => {
      const key = await subtle.importKey('raw', bytes(length), { name: 'HMAC', hash: 'SHA-1' }, true, [
        'sign',
      ]);
      return subtle.wrapKey('raw', key, await aes('AES-KW'), 'AES-KW');
    }),
  unwrappedDamage: () =>
    each([0, 16, 24, 25], async (length) =>
      subtle.unwrapKey('raw', bytes(length), await aes('AES-KW'), 'AES-KW', 'AES-GCM', true, BOTH),
    ),
  pbkdf2: () =>
    each(
      [
        {},
        { hash: 'SHA-1' },
        { hash: { name: 'sha-512' } },
        { salt: bytes(0) },
        { iterations: 1 },
        { iterations: 0 },
        { iterations: -1 },
        { iterations: undefined },
        { salt: undefined },
        { hash: 'SHA-3' },
      ],
      async (rest) => subtle.deriveBits(pbkdf2(rest), await base('PBKDF2'), 8 * 70),
    ),
  hkdf: () =>
    each(
      [{}, { hash: 'SHA-384' }, { salt: bytes(0), info: bytes(0) }, { info: undefined }, { salt: undefined }],
      async (rest) => subtle.deriveBits(hkdf(rest), await base('HKDF'), 8 * 70),
    ),
  derivedLengths: () =>
    each([pbkdf2(), hkdf()], (algorithm) =>
      each(
        [0, 7, null, undefined, 8 * 9000],
        async (length) => (await subtle.deriveBits(algorithm, await base(algorithm.name), length)).byteLength,
      ),
    ),
  emptyPassword: async () => subtle.deriveBits(pbkdf2(), await base('PBKDF2', ''), 64),
  baseKeys: () =>
    each(
      [
        ['raw', false],
        ['raw', true],
        ['jwk', false],
      ],
      ([format, extractable]) => subtle.importKey(format, bytes(3), 'HKDF', extractable, ['deriveKey']),
    ),
  derivedKeys: () =>
    each(
      [
        [{ name: 'AES-GCM', length: 256 }, BOTH],
        [{ name: 'AES-GCM', length: 100 }, BOTH],
        [{ name: 'AES-GCM' }, BOTH],
        [{ name: 'HMAC', hash: 'SHA-512' }, ['sign']],
        [{ name: 'HMAC', hash: 'SHA-1', length: 64 }, ['sign']],
        [{ name: 'HKDF' }, ['deriveBits']],
        [{ name: 'Ed25519' }, ['sign']],
      ],
      async ([algorithm, usages]) => {
        const key = await subtle.deriveKey(hkdf(), await base('HKDF'), algorithm, true, usages);
        return [key, await subtle.exportKey('raw', key)];
      },
    ),
  digestStream: () =>
    each(['SHA-256', { name: 'md5' }, 'crc32', 'crc32c', 'crc64nvme', 'nope'], async (algorithm) => {
      const stream = new crypto.DigestStream(algorithm);
      await streamOf(utf8('a'), 'é', utf8('bc').buffer).pipeTo(stream);
      return [await stream.digest, stream.bytesWritten, stream instanceof WritableStream];
    }),
  digestStreamFails: () =>
    each([(writer) => writer.abort(new RangeError('why')), (writer) => writer.write(5)], (step) => {
      const stream = new crypto.DigestStream('SHA-1');
      return Promise.all([step(stream.getWriter()), stream.digest]);
    }),
  absentJwkFields: differs(
    'workerd lists them, as undefined.',
    '["kty","key_ops","alg","ext","k"]',
    async () => Object.keys(await subtle.exportKey('jwk', await aes('AES-KW'))),
  ),
};
