// The modules with which a program watches itself.

import { channels } from './channels.ts';
import { asyncHooks } from './context.ts';
import { perfHooks } from './performance.ts';

const group = { asyncHooks, channels, perfHooks };

export type Group = typeof group;
provide(group);
