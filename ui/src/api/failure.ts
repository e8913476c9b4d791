import type { ApiError, Remedy } from './types';

/** A message without the advice that is meant for an agent or a terminal. The window shows a button instead. */
export function withoutAdvice(message: string, remedy: Remedy | null | undefined): string {
  return remedy ? message.replace(` ${remedy.words}`, '').replace(remedy.words, '').trim() : message;
}

/** Why something did not work, as a sentence for the owner. `code` is absent unless the runtime said it. */
export class Failure extends Error {
  readonly code?: ApiError['code'];
  readonly field?: string;
  readonly line?: number;
  readonly column?: number;
  readonly remedy?: Remedy;

  constructor(message: string, details: Partial<ApiError> = {}) {
    super(withoutAdvice(message, details.remedy));
    this.remedy = details.remedy ?? undefined;
    this.code = details.code;
    this.field = details.field ?? undefined;
    this.line = details.line ?? undefined;
    this.column = details.column ?? undefined;
  }

  /** Takes anything that was thrown. The shell's commands reject with a bare sentence. */
  static from(thrown: unknown): Failure {
    if (thrown instanceof Failure) return thrown;
    return new Failure(thrown instanceof Error ? thrown.message : String(thrown));
  }

  static fromBody(status: number, body: unknown): Failure {
    return isApiError(body)
      ? new Failure(body.error, body)
      : new Failure(`The answer had status ${status}, and was not one of Sigil Console's.`);
  }

  static async fromResponse(response: Response): Promise<Failure> {
    return Failure.fromBody(response.status, await response.json().catch(() => undefined));
  }
}

function isApiError(body: unknown): body is ApiError {
  return typeof body === 'object' && body !== null && 'error' in body && 'code' in body;
}
