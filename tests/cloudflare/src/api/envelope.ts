// Cloudflare's envelope, and its errors in its own words.

import { json, type Reply } from '../http.ts';

const ERRORS: Record<number, [status: number, message: string] | undefined> = {
  971: [429, 'Please wait and consider throttling your request speed'],
  1000: [401, 'Invalid API Token'],
  6003: [400, 'Invalid request headers'],
  7003: [404, 'Could not route to that path, perhaps your object identifier is invalid?'],
  7404: [404, 'The database could not be found'],
  9109: [403, 'Invalid access token'],
  10000: [403, 'Authentication error'],
  10006: [404, 'The specified bucket does not exist.'],
  10007: [404, 'This Worker does not exist on your account.'],
  10009: [404, "get: 'key not found'"],
  10013: [404, 'namespace not found'],
  10014: [400, 'a namespace with this account ID and title already exists'],
  10015: [403, 'The account is not entitled to use Workers'],
  10016: [400, 'Invalid Worker name'],
  10021: [400, 'Validation error'],
  10026: [400, 'Could not parse the request body'],
  10027: [400, 'Your Worker exceeded the size limit of 64 MiB.'],
  10031: [403, 'This subdomain is not available.'],
  10035: [409, 'Multiple attempts to modify a resource at the same time'],
  10037: [403, 'You have exceeded the limit of 500 Workers on your account.'],
  10041: [400, 'KV namespace not found.'],
  10052: [400, 'namespace has associated scripts'],
  10054: [400, 'An environment variable or secret exceeds the size limit'],
  10055: [400, 'The number of environment variables or secrets exceeds the limit'],
  10056: [404, 'Binding not found'],
  10063: [403, 'You need a workers.dev subdomain in order to proceed'],
  10068: [400, 'The uploaded script has no registered event handlers.'],
  10085: [400, 'R2 bucket not found.'],
  10121: [403, 'You do not have access to dispatch namespaces.'],
  10181: [400, 'D1 database not found.'],
  10195: [403, 'In order to use Dynamic Workers, you must switch to a paid plan'],
  100103: [403, 'Too many tags'],
  100119: [404, 'The dispatch namespace does not exist.'],
  100120: [400, 'A dispatch namespace with this name already exists.'],
  100132: [400, 'The name is too long for workers.dev'],
  100134: [400, 'Invalid tag'],
  100328: [400, 'CPU limits are not supported for the Free plan.'],
};

export class ApiError extends Error {
  readonly reply: Reply;

  constructor(code: number, message?: string, status?: number) {
    const [usualStatus, usualMessage] = ERRORS[code] ?? [400, 'Bad request'];
    super(message ?? usualMessage);
    const chain = { error_chain: [{ code: 6111, message: 'Invalid format for Authorization header' }] };
    const errors = [{ code, message: this.message, ...(code === 6003 ? chain : {}) }];
    this.reply = json(status ?? usualStatus, { success: false, errors, messages: [], result: null });
  }
}

export function fail(code: number, message?: string): never {
  throw new ApiError(code, message);
}

export function success(result: unknown, more: object = {}): Reply {
  return json(200, { success: true, errors: [], messages: [], result, ...more });
}

export function paged(items: unknown[], query: URLSearchParams, largestPage: number): Reply {
  const page = Number(query.get('page') ?? 1);
  const size = Math.min(Number(query.get('per_page') ?? 20), largestPage);
  const shown = items.slice((page - 1) * size, page * size);
  const info = { page, per_page: size, count: shown.length, total_count: items.length };
  return success(shown, { result_info: info });
}
