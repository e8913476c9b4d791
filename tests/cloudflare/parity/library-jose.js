import * as jose from 'jose';

import { attempt, each, utf8 } from './kit/index.js';
import { pkcs8 } from './kit/keys.js';

const SECRET = utf8('0123456789abcdef0123456789abcdef');
const NOW = new Date('2024-03-07T10:00:00Z');
const FAMILIES = {
  RS256: 'RSA',
  PS384: 'RSA',
  ES256: 'P-256',
  ES384: 'P-384',
  ES512: 'P-521',
  EdDSA: 'Ed25519',
  'RSA-OAEP-256': 'RSA',
  'ECDH-ES': 'X25519',
  'ECDH-ES+A128KW': 'P-256',
};

async function keysFor(alg) {
  if (!FAMILIES[alg]) return { privateKey: SECRET, publicKey: SECRET };
  const pem = `-----BEGIN PRIVATE KEY-----\n${pkcs8(FAMILIES[alg]).toBase64()}\n-----END PRIVATE KEY-----`;
  const privateKey = await jose.importPKCS8(pem, alg, { extractable: true });
  const { kty, crv, x, y, n, e } = await jose.exportJWK(privateKey);
  return { privateKey, publicKey: await jose.importJWK({ kty, crv, x, y, n, e }, alg) };
}

const token = (alg, key) =>
  new jose.SignJWT({ name: 'Zoë' })
    .setProtectedHeader({ alg, kid: 'a' })
    .setIssuedAt(NOW)
    .setExpirationTime(NOW / 1000 + 60)
    .sign(key);

export default {
  sameTokens: () =>
    each(['HS256', 'RS256', 'EdDSA'], async (alg) => token(alg, (await keysFor(alg)).privateKey)),
  verified: () =>
    each(['HS256', 'RS256', 'PS384', 'ES256', 'ES384', 'ES512', 'EdDSA'], async (alg) => {
      const { privateKey, publicKey } = await keysFor(alg);
      const signed = await token(alg, privateKey);
      const verify = (text, currentDate) =>
        attempt(async () => (await jose.jwtVerify(text, publicKey, { currentDate })).payload);
      return [
        await verify(signed, NOW),
        await verify(signed),
        await verify(signed.replace('.eyJ', '.eyK'), NOW),
      ];
    }),
  encrypted: () =>
    each(
      [
        ['dir', 'A256GCM'],
        ['A256KW', 'A128CBC-HS256'],
        ['A256GCMKW', 'A192GCM'],
        ['PBES2-HS256+A128KW', 'A128GCM'],
        ['RSA-OAEP-256', 'A256CBC-HS512'],
        ['ECDH-ES', 'A128GCM'],
        ['ECDH-ES+A128KW', 'A256GCM'],
      ],
      async ([alg, enc]) => {
        const { privateKey, publicKey } = await keysFor(alg);
        const sealed = await new jose.EncryptJWT({ a: 1 })
          .setProtectedHeader({ alg, enc })
          .encrypt(publicKey);
        return (await jose.jwtDecrypt(sealed, privateKey, { keyManagementAlgorithms: [alg] })).payload;
      },
    ),
  keySet: async () => {
    const { privateKey, publicKey } = await jose.generateKeyPair('ES256');
    const keys = jose.createLocalJWKSet({ keys: [{ ...(await jose.exportJWK(publicKey)), kid: 'a' }] });
    return (await jose.jwtVerify(await token('ES256', privateKey), keys, { currentDate: NOW }))
      .protectedHeader;
  },
  exported: () =>
    each(['RS256', 'ES256', 'EdDSA'], async (alg) => {
      const { publicKey } = await keysFor(alg);
      return [await jose.exportSPKI(publicKey), await jose.calculateJwkThumbprint(publicKey)];
    }),
};
