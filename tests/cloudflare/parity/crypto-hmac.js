import { defined, each, hex, utf8 } from './kit/index.js';

const hmac = (hash, ...rest) => crypto.subtle.importKey('raw', utf8('key'), { name: 'HMAC', hash }, ...rest);
const jwk = (fields) =>
  crypto.subtle.importKey(
    'jwk',
    { kty: 'oct', k: 'a2V5', ...fields },
    { name: 'HMAC', hash: 'SHA-256' },
    true,
    ['sign'],
  );

export default {
  digests: () =>
    each(['sha-384', { name: 'SHA-1' }, {}], async (name) =>
      hex(await crypto.subtle.digest(name, utf8('a'))),
    ),
  digestOfText: () => crypto.subtle.digest('SHA-256', 'a'),
  hmacs: () =>
    each(['SHA-1', { name: 'SHA-512' }, undefined], async (hash) =>
      hex(await crypto.subtle.sign({ name: 'hmac' }, await hmac(hash, false, ['sign']), utf8('a'))),
    ),
  hmacUsages: () =>
    each([[], ['encrypt'], ['verify']], async (usages) =>
      crypto.subtle.sign('HMAC', await hmac('SHA-256', false, usages), utf8('a')),
    ),
  hmacShortSignature: async () =>
    crypto.subtle.verify('HMAC', await hmac('SHA-256', false, ['verify']), utf8('a'), utf8('a')),
  hmacEmptyKey: () =>
    crypto.subtle.importKey('raw', utf8(''), { name: 'HMAC', hash: 'SHA-256' }, true, ['sign']),
  hmacExports: () =>
    each(['jwk', 'spki'], async (format) =>
      defined(await crypto.subtle.exportKey(format, await hmac('SHA-384', true, ['verify', 'sign']))),
    ),
  hmacJwks: () =>
    each([{}, { kty: 'RSA' }, { alg: 'HS512' }, { ext: false }, { key_ops: ['verify'] }], async (fields) =>
      hex(await crypto.subtle.exportKey('raw', await jwk(fields))),
    ),
  hmacGenerated: () =>
    each(
      [
        { hash: 'sha-256' },
        { hash: 'SHA-512' },
        { hash: 'SHA-1', length: 128 },
        { hash: 'SHA-1', length: 0 },
      ],
      (rest) => crypto.subtle.generateKey({ name: 'HMAC', ...rest }, false, ['sign']),
    ),
  timingSafeEqual: () =>
    each(['ab', 'ac', 'a'], (other) => crypto.subtle.timingSafeEqual(utf8('ab'), utf8(other))),
  randomViews: () =>
    each(
      [new BigInt64Array(1), new Uint8ClampedArray(1), new DataView(new ArrayBuffer(1)), 1],
      (view) => crypto.getRandomValues(view) === view,
    ),
};
