/**
 * @param {{ message: string }} input
 * @param {unknown} _deps
 * @param {{ SIGNING_KEY: string }} env
 */
export default async function execute(input, _deps, env) {
  const encoder = new TextEncoder();
  const key = await crypto.subtle.importKey(
    'raw',
    encoder.encode(env.SIGNING_KEY),
    { name: 'HMAC', hash: 'SHA-256' },
    false,
    ['sign'],
  );

  const message = encoder.encode(input.message);
  const signed = await crypto.subtle.sign('HMAC', key, message);
  const hex = [...new Uint8Array(signed)].map((byte) =>
    byte.toString(16).padStart(2, '0'),
  );
  return { signature: hex.join('') };
}
