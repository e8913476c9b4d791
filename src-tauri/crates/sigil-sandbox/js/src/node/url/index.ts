// `node:url`, `node:querystring` and `node:punycode`. The legacy parsers are unenv's ports of Node's.

import punycode from 'unenv/node/punycode';
import querystring from 'unenv/node/querystring';
import {
  fileURLToPath as toPosixPath,
  format,
  pathToFileURL as fromPosixPath,
  Url,
  urlToHttpOptions,
} from 'unenv/node/url';

import { deferred } from '../shared/functions.ts';

const { URL, URLSearchParams } = load('url');

/** unenv's own function logs a warning, which an author can do nothing about when a package calls it. */
function parse(text: unknown, ...options: unknown[]): Url {
  return text instanceof Url ? text : new Url().parse(text, ...options);
}

function domainToASCII(domain: string): string {
  return (URL.parse(`http://${domain}`) as { hostname?: string } | null)?.hostname ?? '';
}

function fileURLToPath(url: unknown): string {
  const path = toPosixPath(url);
  return /^\/[a-z]:/i.test(path) && load('node/path').local.sep === '\\'
    ? path.slice(1).replaceAll('/', '\\')
    : path;
}

function pathToFileURL(path: string): object {
  const { resolve, sep } = load('node/path').local;
  return fromPosixPath(sep === '/' ? path : `/${resolve(path).replaceAll(sep, '/')}`);
}

const url = {
  URL,
  URLSearchParams,
  Url,
  domainToASCII,
  domainToUnicode: (domain: string) => punycode.toUnicode(domainToASCII(domain)),
  fileURLToPath,
  format: (value: unknown, options?: unknown) =>
    format(typeof value === 'string' ? parse(value) : value, options),
  parse,
  pathToFileURL,
  resolve: (from: unknown, to: unknown) =>
    parse(from, false, true)
      .resolveObject(parse(to, false, true))
      .format(),
  urlToHttpOptions,
  URLPattern: deferred(() => load('patterns').URLPattern),
};

const group = { fileURLToPath, punycode, querystring, url };

export type Group = typeof group;
provide(group);
