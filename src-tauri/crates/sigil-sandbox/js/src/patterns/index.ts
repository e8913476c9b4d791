// The URL Pattern Standard, from urlpattern-polyfill. Its groups are the engine's own regular
// expressions, as the standard asks, and so they stop at the CPU limit like any other.

import { URLPattern } from 'urlpattern-polyfill/urlpattern';

import { brand } from '../shared/webidl.ts';

const group = { URLPattern };
brand(group);

export type Group = typeof group;
provide(group);
