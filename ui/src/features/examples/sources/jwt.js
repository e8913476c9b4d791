import { createHmac } from 'node:crypto';

/**
 * @param {{ subject: string, minutes: number }} input
 * @param {unknown} _deps
 * @param {{ SIGNING_KEY: string }} env
 */
export default function execute(input, _deps, env) {
  const now = Math.floor(Date.now() / 1000);
  const header = { alg: 'HS256', typ: 'JWT' };
  const claims = {
    sub: input.subject,
    iat: now,
    exp: now + input.minutes * 60,
  };

  const signed = [header, claims]
    .map((part) => Buffer.from(JSON.stringify(part)))
    .map((bytes) => bytes.toString('base64url'))
    .join('.');
  const signature = createHmac('sha256', env.SIGNING_KEY)
    .update(signed)
    .digest('base64url');
  return { token: `${signed}.${signature}` };
}
