/**
 * @param {{ message: string }} input
 * @param {unknown} _deps
 * @param {{ SIGNING_KEY: string }} env
 */
export default async function execute(input, _deps, env) {
  const encoder = new TextEncoder();
  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const key = await crypto.subtle.importKey('raw', encoder.encode(env.SIGNING_KEY), algorithm, false, [
    'sign',
  ]);

  const signature = await crypto.subtle.sign('HMAC', key, encoder.encode(input.message));
  const bytes = [...new Uint8Array(signature)];
  return { signature: bytes.map((byte) => byte.toString(16).padStart(2, '0')).join('') };
}
