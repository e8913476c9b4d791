// The one group that every instance loads. Whatever is added here is paid for at each page-in.

import { brand } from '../shared/webidl.ts';
import { Body, contentsOf } from './body.ts';
import { Contents } from './contents.ts';
import { dispatch, ExecutionContext, start } from './dispatch.ts';
import { directEval, installGlobals, withholdBuiltIns } from './globals.ts';
import { blockOf, Headers, headersFrom } from './headers.ts';
import { guardIteratorChains } from './iterators.ts';
import { installLocaleMethods } from './locales.ts';
import { headStacks, rethrowHere } from './places.ts';
import { Request, signalOf } from './request.ts';
import { fetchedResponse, Response } from './response.ts';
import { installSorting } from './sorting.ts';

brand({ Body, ExecutionContext, Headers, Request, Response });
Object.defineProperties(Request.prototype, { integrity: { value: '' }, keepalive: { value: false } });
Object.defineProperty(Response.prototype, 'webSocket', { value: null });
installGlobals({ Body, Headers, Request, Response });
guardIteratorChains();
headStacks();
installLocaleMethods();
installSorting();

const group = {
  start,
  dispatch,
  Contents,
  Headers,
  Request,
  Response,
  blockOf,
  builtIns: withholdBuiltIns(),
  contentsOf,
  directEval,
  fetchedResponse,
  headersFrom,
  rethrowHere,
  signalOf,
};

export type Group = typeof group;
provide(group);
