// What npm's packages expect of V8. It runs before a program's bundle does.

import { installCallSites } from './call-sites.ts';
import { rememberMatches } from './last-match.ts';
import { mendSetNotation } from './set-notation.ts';

declare const native: {
  readsLastMatch: boolean;
  usesSetNotation: boolean;
};

const { directEval } = load('core');

// The most that the engine keeps. A package's frames must not crowd out the author's.
Error.stackTraceLimit = 64;
installCallSites();
if (native.readsLastMatch) rememberMatches();
if (native.usesSetNotation) mendSetNotation();
Reflect.defineProperty(globalThis, 'eval', { value: directEval });

export type Group = object;
provide({});
