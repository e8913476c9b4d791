// Damaged input, always the same, for the APIs that parse in native code. The two runtimes may
// judge a piece differently; each must live to answer.

import { attempt, bytesOf, streamOf, utf8 } from './kit/index.js';
import { made, pairOf, pkcs8 } from './kit/keys.js';
import { seeded } from './kit/seeded.js';

const { subtle } = crypto;
const PSS = { name: 'RSA-PSS', hash: 'SHA-256', saltLength: 20 };
const SIGNERS = [
  ['RSA', PSS],
  ['P-256', { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-1' }],
  ['P-521', { name: 'ECDSA', namedCurve: 'P-521', hash: 'SHA-1' }],
  ['Ed25519', { name: 'Ed25519' }],
];

function damage(bytes, pick) {
  const copy = new Uint8Array(bytes).slice(0, pick(4) ? undefined : pick(bytes.byteLength));
  for (let count = pick(3); count >= 0; count--)
    copy[pick(copy.length || 1)] = [0, 1, 255, pick(256)][pick(4)];
  return copy;
}

async function repeat(times, step) {
  const pick = seeded();
  for (let time = 0; time < times; time++) await attempt(() => step(pick));
  return 'lived';
}

const signWith = async (format, data, algorithm) =>
  subtle.sign(algorithm, await subtle.importKey(format, data, algorithm, true, ['sign']), utf8('a'));

export default {
  privateKeys: () =>
    repeat(400, (pick) => {
      const [family, algorithm] = SIGNERS[pick(SIGNERS.length)];
      return signWith('pkcs8', damage(pkcs8(family), pick), algorithm);
    }),
  async publicKeys() {
    const keys = [];
    for (const [, algorithm] of SIGNERS)
      keys.push([
        algorithm,
        await subtle.exportKey('spki', (await pairOf(algorithm, ['sign'], ['verify'])).publicKey),
      ]);
    return repeat(400, async (pick) => {
      const [algorithm, spki] = keys[pick(keys.length)];
      const key = await subtle.importKey('spki', damage(spki, pick), algorithm, true, ['verify']);
      await subtle.verify(algorithm, key, damage(made(algorithm.namedCurve ?? 'PSS'), pick), utf8('a'));
    });
  },
  async rsaNumbers() {
    const jwk = await subtle.exportKey('jwk', (await pairOf(PSS, ['sign'], ['verify'])).privateKey);
    const numbers = [
      undefined,
      '',
      'AA',
      'AQ',
      'Ag',
      'Aw',
      jwk.n,
      jwk.p,
      jwk.q,
      jwk.d,
      '_'.repeat(172),
      '_'.repeat(1364),
      '_'.repeat(4000),
    ];
    return repeat(400, (pick) => {
      const change = () => [['n', 'e', 'd', 'p', 'q'][pick(5)], numbers[pick(numbers.length)]];
      return signWith('jwk', { ...jwk, ...Object.fromEntries([change(), change()]) }, PSS);
    });
  },
  async ciphertexts() {
    const { privateKey } = await pairOf({ name: 'RSA-OAEP', hash: 'SHA-512' }, ['decrypt'], ['encrypt']);
    return repeat(60, (pick) => subtle.decrypt('RSA-OAEP', privateKey, damage(made('OAEP'), pick)));
  },
  async compressed() {
    const packed = await bytesOf(
      streamOf(utf8('abcabd'.repeat(99))).pipeThrough(new CompressionStream('deflate-raw')),
    );
    return repeat(200, (pick) =>
      bytesOf(streamOf(damage(packed, pick)).pipeThrough(new DecompressionStream('deflate-raw'))),
    );
  },
  pages: () =>
    repeat(300, (pick) => {
      const pieces =
        '<p>|</p>|<svg>|<br/>|<select>|<script>|</script>|<!--|-->|<!doctype|<a b="|">|<![CDATA[|é|\0|<|<title>|</'.split(
          '|',
        );
      const page = Array.from({ length: 12 }, () =>
        damage(utf8(pieces[pick(pieces.length)].repeat(3)), pick),
      );
      const methods = [
        'before',
        'after',
        'replace',
        'remove',
        'append',
        'setInnerContent',
        'removeAndKeepContent',
      ];
      const edit = (token) => void token[methods[pick(methods.length)]]?.('é<', { html: pick(2) === 0 });
      const handlers = { element: edit, text: edit, comments: edit, end: edit };
      return new HTMLRewriter()
        .on('*', handlers)
        .onDocument(handlers)
        .transform(new Response(streamOf(...page)))
        .text();
    }),
};
