import jwt from 'jsonwebtoken';
import { generateKeyPairSync } from 'node:crypto';

const token = jwt.sign({ sub: 'ann', iat: 1700000000 }, 'shhhhh');
const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const signed = jwt.sign({ sub: 'bob' }, privateKey, { algorithm: 'ES256', expiresIn: '1h' });
return { token, payload: jwt.verify(token, 'shhhhh'), subject: jwt.verify(signed, publicKey).sub };
