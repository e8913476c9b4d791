// The one group that every instance loads. Whatever is added here is paid for at each page-in.

import { brand } from '../shared/webidl.ts';
import { Body, contentsOf } from './body.ts';
import { Contents } from './contents.ts';
import { dispatch, ExecutionContext, start } from './dispatch.ts';
import { installGlobals } from './globals.ts';
import { blockOf, Headers, headersFrom } from './headers.ts';
import { guardIteratorChains } from './iterators.ts';
import { rethrowHere } from './places.ts';
import { Request, signalOf } from './request.ts';
import { fetchedResponse, Response } from './response.ts';

brand({ Body, ExecutionContext, Headers, Request, Response });
installGlobals({ Body, Headers, Request, Response });
guardIteratorChains();

const group = {
  start,
  dispatch,
  Contents,
  Headers,
  Request,
  blockOf,
  contentsOf,
  fetchedResponse,
  headersFrom,
  rethrowHere,
  signalOf,
};

export type Group = typeof group;
provide(group);
