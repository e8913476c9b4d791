// The URL Standard, over the `url` crate.

import { brand } from '../shared/webidl.ts';
import { URLSearchParams } from './search-params.ts';
import { URL } from './url.ts';

const group = { URL, URLSearchParams };
brand(group);

export type Group = typeof group;
provide(group);
