// Events and abort signals. There is no tree of targets, so nothing bubbles.

import { brand } from '../shared/webidl.ts';
import { AbortController, AbortSignal, follow } from './abort.ts';
import { Event, EventTarget } from './target.ts';

const classes = { AbortController, AbortSignal, Event, EventTarget };
brand(classes);

const group = { ...classes, follow };

export type Group = typeof group;
provide(group);
