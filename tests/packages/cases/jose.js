import { SignJWT, jwtVerify } from 'jose';

const secret = new TextEncoder().encode('a-secret-of-at-least-thirty-two-bytes');
const token = await new SignJWT({ role: 'admin' })
  .setProtectedHeader({ alg: 'HS256' })
  .setIssuer('me')
  .sign(secret);
return { token, payload: (await jwtVerify(token, secret, { issuer: 'me' })).payload };
