// The algorithms of Web Crypto that have a pair of keys.

import { curves } from './curves.ts';
import { rsa } from './rsa.ts';

const group = { ...curves, ...rsa };

export type Group = typeof group;
provide(group);
