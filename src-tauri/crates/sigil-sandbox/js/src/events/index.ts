// Events and abort signals. There is no tree of targets, so nothing bubbles.

import { brand } from '../shared/webidl.ts';
import { AbortController, AbortSignal, follow } from './abort.ts';
import { CloseEvent, CustomEvent, ErrorEvent, Event, MessageEvent, trusted } from './event.ts';
import { dispatchFor, EventTarget } from './target.ts';

const classes = {
  AbortController,
  AbortSignal,
  CloseEvent,
  CustomEvent,
  ErrorEvent,
  Event,
  EventTarget,
  MessageEvent,
};
brand(classes);

const group = { ...classes, dispatchFor, follow, trusted };

export type Group = typeof group;
provide(group);
