import crypto from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';

import { all, differs, each, told } from '../kit.js';

// Keys made for these cases alone, and what Node made of "data" with each.
const MADE = {
  rsa: {
    key: 'MIICeAIBADANBgkqhkiG9w0BAQEFAASCAmIwggJeAgEAAoGBAMYNOlDUzVOFyP30h1Gdml6MASPbchWLno0AeUvisgS929GlFc0VKtW4O8J45sLlWo2vHaJzV9l4lBpiLgzNU1XncJ/OLiMk8ZGhpqR0osv3txcxO4/r4836/IU1zS6NIElVJ9hefAKWiOAp9BoEmzTj3uBMmceOqeYH2t/q0IuHAgMBAAECgYEAoCQSA0oOvHpxCueug0/sgoayZUwL81/x1BGOAs5LI4phNCNIfYugFy/hIl6gOPc7QVVXoQOjBTV6i9rXYYKk3mOMCEoKNVpJvlz3K5FN6xbCkilvajwh3iywo6gtWmxkX1/LHJb/ojX9DpDAwAP/Fwf9ZeSSbN/7AqITbNBPwAECQQD3LM/nLWCioFd9OFeSdgDH4GpQZiSTOrBd/+A7CubawO5qcN9yLq2TfYuUMVkG1md97kASXCeg0Nlus34eSw/hAkEAzR9tKu7UkwRuhASFHPNNytNixZ5KXO4+oAHSTxUgnanPdQWFb0Hs3mj9VHM2w/TnVcOSxMo3fgqo5vXXbGIoZwJBAM/FImnP8gghwgknQC2D9boOAS/d/GaqEbCiMqlOy6kcPgzJHnqLlCqDgL2sEYq21T289Ky6PDFo/SyZwqzSKeECQEmFVBmpVOQFGJ+VBykjQ+TI84Qlgj3g3u12+ayCxBf+v28QNY11MbNeKj7UtPJzm18wJDEI0e8JXxS5VSdx300CQQC0jaTlQce6lkHvMLZvtKQecqzIffLGu/UxN0pedgcBXNTf8TkMNPR7dg77nFVuMW/MQKTV+nZ4nE0EECCFtP9t',
    signature:
      'lkohnFgFsaL+/YDy2wu14MQhByTK5Evf+Q3ZfK9TrKk+SbjrYuncykGG+1VU5ROFjU4NXtpuU7Eyv4nUuuxmULQrpvVFherbBDkiQj3cfiBABk361f/KEq53CCvZA/AT4/JH44lbA1UePdsmZag4kr8ItOG7+fu42bRoB327CEg=',
    pss: 'K8N+27vcWTJHtxrjhNUNV+bKF2sm5c9ENZbalN9DNCIdQj9NSootL8kveoT34ROjFunNBfPq84mhKHIGL2H9hKzdhsmBO3ue48HXT6zjjnUILMxQNohmvuuRQD0x6mf+MwCEb+b/eOlQqsfozlHKtMqsoSKTK+Y7s3myu4MLBNY=',
    sealed:
      'GMwKBp9F2k/355y/08r/gfxHhJ5GMWgidYjHumAsi7/m8B1Zeil3whgn5uJLMlyTb/wgrSaW9LCBePAebDhX/igysYrpGqjwhJmD2wJ2dnQXzQEH8aePkP7i+3LW3kY4AG+dMmd69mNYX4xlEjrTEWeWYsuBXSMoJWT6M/ByWgo=',
  },
  p256: {
    key: 'MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgA0BGpUEgzh+OEmbx1A7mMhQ7KtY/ZJjUdbOQmonFOTehRANCAATMafkw+ctqSYI8W+7WCYGjaHhUAWNWasnzjfO7ZVg74IKx5liqX18+StmVczZjrWfyiYn/e9jivzZ56WPhTBEF',
    signature:
      'MEYCIQCuuOnjCUyZMDo//xQe3Z5nXIH6HK8r5+7e3NArjKN8lwIhAL9E26KkUWgn0ZPdKcYx3qBZvBtjeNPEnKfZ7hBcvGzX',
  },
  p521: {
    key: 'MIHuAgEAMBAGByqGSM49AgEGBSuBBAAjBIHWMIHTAgEBBEIBu/yF2qxSgpPmeNfYJjgMgPcYTKLyAIHSTal3ELrNM/X70wLKP+ef6oflnAZdeJdTAKJRZdP67400GvX2CDZflXuhgYkDgYYABAHRNGTsOisQZXdZ05MXjtZJWRCJ135/wlEVavWEL0Voh5hNc0vM130NQusb6trDgcu/BdOMcmtOCCyb0OKYy6qOfQF+MDxU/gzCN0jqCgaYEjP8GpxfV4lnmSI9p2InX7pqcRZ3OceaR4OzTrNNFcsY3CuoLn6EY/H71yOfVfhH13qpcA==',
    signature:
      'MIGIAkIBxweC26mvOp8gTELkcIxPdqj1D7szjga9lA+dWYLZZZJjgs9Z5vyvAsOeKMsUErdu+f0kf/XWQo4qtx0B+XF5ONYCQgDNEOAQiNQ+Zz4llD1dSX7AYggJz/BvYsDPc+Kqxmq8ecOjQFLmiv0StvMMuumbUtr6hJNY4XzER/7nu0bggxIjHg==',
  },
  ed25519: {
    key: 'MC4CAQAwBQYDK2VwBCIEINBTLTdN6XDcKgpPmZsQQVMll+zBSqvgMfPNj6j2BKRw',
    signature: 'V2miLTJBm5I5Z9CY1hVUnY9TOagsJtiQ6Ahct5/oFXtYx7j7hVGRClSfXorolVxyCelQNDt4QH9Sq71bpxTaCA==',
  },
};
const CERTIFICATE =
  'MIIBczCCARmgAwIBAgIUVIM0KgmLflGGUB0WxLyk9Qe9N+kwCgYIKoZIzj0EAwIwDzENMAsGA1UEAwwEdGVzdDAeFw0yNzAxMDEwNDUyNDJaFw0yNzAxMDIwNDUyNDJaMA8xDTALBgNVBAMMBHRlc3QwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARDbK7ybE5y6z00+BmS+Lud65bL5X7X4chj2W/fbCbxdjyEr5h1g5u6O0iw1JhqZjVgeellbc0pb+qx7RISIP1Do1MwUTAdBgNVHQ4EFgQU9/c/NzswwHz3jKjhPZEwpYDtjQUwHwYDVR0jBBgwFoAU9/c/NzswwHz3jKjhPZEwpYDtjQUwDwYDVR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNIADBFAiAw6qMs9LgXBEXTJWah2S9HZl/T+IDY/GijvRTJAr37aAIhAJZOIEcp4S2QIxEQwQ1x0M/aHNZkZNTUmEzVLRr4mAAQ';

const HASHES =
  'md5 sha1 sha224 SHA-256 sha384 RSA-SHA512 sha512-256 sha3-224 sha3-256 sha3-384 sha3-512'.split(' ');
const DATA = Buffer.from('data');
const bytes = (length) => Buffer.from(Array.from({ length }, (_, i) => i * 7));
const base64 = (text) => Buffer.from(text, 'base64');
const keyOf = (name) =>
  crypto.createPrivateKey({ key: base64(MADE[name].key), format: 'der', type: 'pkcs8' });
const eachKey = (step) => each(Object.keys(MADE), (name) => step(keyOf(name), name));
const digestFor = (name) => (name === 'ed25519' ? null : 'sha512');
const cipher = (name = 'aes-128-cbc', iv = bytes(16)) => crypto.createCipheriv(name, bytes(16), iv);
const decipher = (name = 'aes-128-cbc', iv = bytes(16)) => crypto.createDecipheriv(name, bytes(16), iv);
const through = (turner, data) => Buffer.concat([turner.update(data), turner.final()]);

export default {
  hashes: () =>
    each(HASHES, (name) => crypto.createHash(name).update('é').update('ff', 'hex').digest('base64url')),
  hmacs: () =>
    each(HASHES, (name) =>
      each([0, 200], (size) => crypto.createHmac(name, bytes(size)).update(DATA).digest('hex')),
    ),
  async hashObjects() {
    const hash = crypto.createHash('sha1').update('a');
    const piped = await buffer(Readable.from(['a', 'b']).pipe(crypto.createHash('sha1')));
    const written = crypto.createHash('md5').setEncoding('hex').end('a').read();
    return [
      hash.copy().update('b').digest(),
      hash.digest(),
      piped,
      written,
      crypto.hash('sha1', 'a'),
      await all(
        () => hash.digest(),
        () => crypto.createHash('md5').update(1),
      ),
    ];
  },
  derives: () =>
    all(
      () => crypto.pbkdf2Sync('password', 'salt', 10, 70, 'sha512'),
      () => promisify(crypto.pbkdf2)('p', 's', 2, 8, 'sha1'),
      () => crypto.hkdfSync('sha256', 'key', 'salt', 'info', 40),
      () => crypto.hkdfSync('sha1', 'key', '', '', 9999),
      () => crypto.scryptSync('password', 'salt', 70, { N: 64, r: 2, p: 3 }),
      () => told((done) => crypto.scrypt('p', 's', 5, done)),
      () => crypto.scryptSync('p', 's', 8, { N: 100 }),
      () => crypto.scryptSync('p', 's', 8, { N: 2 ** 20 }),
    ),
  random: () =>
    all(
      () => crypto.randomBytes(70_000).subarray(-64).some(Boolean),
      async () => (await promisify(crypto.randomBytes)(3)).length,
      () => [...new Set(Array.from({ length: 500 }, () => crypto.randomInt(-1, 2)))].sort(),
      () => crypto.randomInt(1),
      () => crypto.randomInt(2, 2),
      () => /^[\da-f]{8}-[\da-f]{4}-4/.test(crypto.randomUUID()),
      () => Array.from(crypto.randomFillSync(new BigUint64Array(3), 1, 1), Boolean),
      () => crypto.timingSafeEqual(DATA, Buffer.from('date')),
      () => crypto.timingSafeEqual(DATA, bytes(1)),
      () => crypto.webcrypto.subtle.digest('SHA-1', DATA),
    ),
  ciphers: () =>
    each(
      [
        ['128-cbc', 16],
        ['256-cbc', 16],
        ['192-ctr', 16],
        ['128-ecb', 0],
        ['256-gcm', 12],
        ['128-gcm', 16],
      ],
      ([kind, ivSize]) => {
        const args = [`aes-${kind}`, bytes(parseInt(kind) / 8), bytes(ivSize)];
        const [sealing, opening] = [crypto.createCipheriv(...args), crypto.createDecipheriv(...args)];
        if (kind.endsWith('gcm')) for (const turner of [sealing, opening]) turner.setAAD(DATA);
        const sealed = [...[5, 11, 0, 37].map((size) => sealing.update(bytes(size))), sealing.final()];
        const tag = kind.endsWith('gcm') && sealing.getAuthTag();
        if (tag) opening.setAuthTag(tag);
        return [sealed, tag, Buffer.concat([...sealed.map((part) => opening.update(part)), opening.final()])];
      },
    ),
  async cipherTextsAndStreams() {
    const [sealing, opening] = [cipher(), decipher()];
    const sealed = sealing.update('€'.repeat(9), 'utf8', 'base64') + sealing.final('base64');
    return [
      sealed,
      opening.update(sealed, 'base64', 'utf8') + opening.final('utf8'),
      through(cipher().setAutoPadding(false), bytes(16)),
      await buffer(Readable.from(['a', 'b']).pipe(cipher()).pipe(decipher())),
    ];
  },
  cipherFaults: () =>
    all(
      () => cipher('aes-256-cbc'),
      () => cipher('aes-128-cbc', bytes(3)),
      () => through(decipher(), bytes(16)),
      () => through(decipher(), bytes(5)),
      () => through(decipher('aes-128-gcm').setAuthTag(bytes(16)), DATA),
      () => through(decipher('aes-128-gcm'), DATA),
      () => cipher('aes-128-gcm').getAuthTag(),
      () => decipher('aes-128-gcm').setAuthTag(bytes(2)),
    ),
  describesKeys: () =>
    eachKey((key) => [
      key.type,
      key.asymmetricKeyType,
      key.asymmetricKeyDetails,
      crypto.createPublicKey(key).type,
    ]),
  exportsKeys: () =>
    eachKey((key) => {
      const open = crypto.createPublicKey(key);
      const types = { rsa: 'pkcs1', ec: 'sec1' }[key.asymmetricKeyType] ?? 'pkcs8';
      const texts = [
        key.export({ type: 'pkcs8', format: 'pem' }),
        key.export({ type: types, format: 'pem' }),
      ];
      const opens = ['spki', types === 'pkcs1' ? types : 'spki'].map((type) =>
        open.export({ type, format: 'pem' }),
      );
      const [jwk, openJwk] = [key, open].map((half) => ({
        key: half.export({ format: 'jwk' }),
        format: 'jwk',
      }));
      return [
        texts,
        opens,
        // The order of their members differs between versions of Node.js.
        [jwk, openJwk].map((it) => Object.entries(it.key).sort()),
        [...texts, jwk].map((it) => crypto.createPrivateKey(it).equals(key)),
        [...opens, ...texts, openJwk].map((it) => crypto.createPublicKey(it).equals(open)),
      ];
    }),
  readsACertificate: () =>
    crypto
      .createPublicKey(
        `-----BEGIN CERTIFICATE-----\n${CERTIFICATE.replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`,
      )
      .export({ format: 'jwk' }),
  async secretKeys() {
    const key = crypto.createSecretKey('6162', 'hex');
    const web = await crypto.subtle.importKey('raw', DATA, { name: 'HMAC', hash: 'SHA-1' }, true, ['sign']);
    return all(
      () => [key.type, key.symmetricKeySize, key.export(), key.export({ format: 'jwk' })],
      () => crypto.createHmac('md5', key).digest(),
      () => crypto.KeyObject.from(web).export(),
      () => crypto.createPrivateKey('not a key'),
      () => crypto.createHmac('md5', keyOf('p256')),
    );
  },
  verifies: () =>
    eachKey((key, name) =>
      [DATA, bytes(4)].map((data) => crypto.verify(digestFor(name), data, key, base64(MADE[name].signature))),
    ),
  signs: () =>
    eachKey((key, name) =>
      each(['der', 'ieee-p1363'], (dsaEncoding) => {
        const signature = crypto.sign(digestFor(name), DATA, { key, dsaEncoding });
        return [
          name.startsWith('p') || signature,
          crypto.verify(digestFor(name), DATA, { key, dsaEncoding }, signature),
        ];
      }),
    ),
  signsInPieces() {
    const key = keyOf('rsa');
    const pss = { key, padding: crypto.constants.RSA_PKCS1_PSS_PADDING };
    const signature = crypto.createSign('RSA-SHA256').update('da').update('ta').sign(key, 'hex');
    return [
      signature,
      crypto.createVerify('sha256').end(DATA).verify(key, signature, 'hex'),
      crypto.sign('sha256', DATA, { ...pss, saltLength: 0 }),
      crypto.verify('sha256', DATA, pss, base64(MADE.rsa.pss)),
      crypto.verify('sha256', DATA, pss, crypto.sign('sha256', DATA, { ...pss, saltLength: -1 })),
      crypto.verify('sha256', DATA, keyOf('p256'), DATA),
    ];
  },
  encryptsWithRsa() {
    const key = { key: keyOf('rsa'), oaepHash: 'sha256', oaepLabel: DATA };
    return [
      crypto.privateDecrypt(keyOf('rsa'), base64(MADE.rsa.sealed)),
      crypto.privateDecrypt(key, crypto.publicEncrypt(key, DATA)),
      crypto.publicEncrypt(
        { ...key, padding: crypto.constants.RSA_PKCS1_PADDING, oaepHash: undefined, oaepLabel: undefined },
        DATA,
      ).length,
    ];
  },
  generates: () =>
    each(
      [
        ['rsa', { modulusLength: 1024 }],
        ['ec', { namedCurve: 'secp384r1' }],
        ['ed25519', {}],
      ],
      async ([type, options]) => {
        const publicKeyEncoding = { type: 'spki', format: 'pem' };
        const { publicKey, privateKey } = await promisify(crypto.generateKeyPair)(type, {
          ...options,
          publicKeyEncoding,
        });
        return [
          publicKey.length,
          privateKey.asymmetricKeyDetails,
          crypto.verify(null, DATA, publicKey, crypto.sign(null, DATA, privateKey)),
        ];
      },
    ),
  agrees() {
    const [one, other] = [crypto.createECDH('prime256v1'), crypto.createECDH('prime256v1')];
    one.setPrivateKey(bytes(33).subarray(1));
    const pair = crypto.generateKeyPairSync('x25519');
    return [
      one.getPublicKey('hex', 'compressed'),
      one.computeSecret(other.generateKeys()).equals(other.computeSecret(one.getPublicKey())),
      crypto.diffieHellman(pair).length,
    ];
  },
  hasFewerAlgorithms: differs(
    'They are refused by name.',
    Array(3).fill('"threw ERR_NOT_SUPPORTED"').join(),
    () =>
      all(
        () => crypto.createHash('ripemd160').digest(),
        () => crypto.createECDH('secp256k1') && 1,
        () => crypto.createCipheriv('chacha20-poly1305', bytes(32), bytes(12)) && 1,
      ),
  ),
};
