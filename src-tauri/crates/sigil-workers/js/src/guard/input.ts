// A capability's input, where the console has not seen the call: that of a
// dependency, a link or a published Worker.

import { format, type OutputUnit, type SchemaDraft, Validator } from '@cfworker/json-schema';

import { field, isFields, Schema, setField, stepsOf } from './schema.ts';

/** The caller's mistake. */
export class InputError extends Error {
  readonly code: 'invalid_input' | 'invalid_json';
  readonly field: string | undefined;

  constructor(code: InputError['code'], message: string, field?: string) {
    super(message);
    this.code = code;
    this.field = field;
  }
}

/** From 2019-09 on `format` only annotates, and the library has no switch for that. */
const FORMATS = { ...format };

export class InputRules {
  readonly #source: unknown;
  readonly #schema: Schema;
  readonly #draft: SchemaDraft;
  #validator: Validator | undefined;

  constructor(schema: unknown) {
    this.#source = schema;
    this.#schema = new Schema(schema);
    this.#draft = draftOf(field(schema, '$schema'));
  }

  /** For a module: JSON that is posted to its root is checked, and has its defaults filled in. */
  async apply(request: Request): Promise<Request> {
    const isJson = /^[^;]*[/+]json\s*(;|$)/i.test(request.headers.get('content-type') ?? '');
    const isInput = request.method === 'POST' && isJson && new URL(request.url).pathname === '/';
    if (this.#source === null || !isInput) return request;
    const sent = await request.text();
    const prepared = JSON.stringify(this.prepare(sent, new URLSearchParams()));
    const headers = new Headers(request.headers);
    headers.delete('content-length');
    const isUnchanged = sent.trim() !== '' && prepared === JSON.stringify(parse(sent));
    return new Request(request, { headers, body: isUnchanged ? sent : prepared });
  }

  /** The JSON body, overlaid by the query, with defaults filled in, and checked. */
  prepare(body: string, query: URLSearchParams): unknown {
    const input = parse(body);
    for (const name of new Set(query.keys())) {
      if (!isFields(input)) {
        throw new InputError(
          'invalid_input',
          'Query parameters can only be added to a body that is a JSON object.',
        );
      }
      setField(input, name, this.#schema.parameter(name, query.getAll(name)));
    }
    if (this.#source === null) return input;
    this.#schema.fillDefaults(input);

    const checksFormats = this.#draft === '4' || this.#draft === '7';
    for (const [name, check] of Object.entries(FORMATS)) format[name] = checksFormats ? check : () => true;
    this.#validator ??= new Validator(this.#source as object, this.#draft);
    const { valid, errors } = this.#validator.validate(input);
    if (!valid) throw rejection(errors);
    return input;
  }
}

function draftOf(dialect: unknown): SchemaDraft {
  if (typeof dialect !== 'string') return '2020-12';
  if (dialect.includes('draft-04')) return '4';
  if (dialect.includes('draft-0')) return '7';
  return dialect.includes('2019-09') ? '2019-09' : '2020-12';
}

function parse(body: string): unknown {
  try {
    return JSON.parse(body.trim() || '{}');
  } catch (error) {
    throw new InputError('invalid_json', `The body is not JSON: ${(error as Error).message}.`);
  }
}

/** These only lead to the error that follows them. */
const SIGNPOSTS = /^(\$ref|allOf|if|(pattern|additional)?properties|(prefix)?items)$/i;

function rejection(errors: OutputUnit[]): InputError {
  const cause = errors.find((error) => !SIGNPOSTS.test(error.keyword)) ?? errors[0];
  const missing = cause?.keyword === 'required' ? /"(.*)"/s.exec(cause.error)?.slice(1) : undefined;
  const name = [...stepsOf(cause?.instanceLocation ?? ''), ...(missing ?? [])].join('.').slice(0, 120);
  const problem = cause?.keyword === 'false' ? 'It is not allowed.' : (cause?.error ?? '').slice(0, 300);
  const place = name ? `Input \`${name}\`` : 'The input';
  const sentence = `${place} does not fit the capability's schema. ${problem}`;
  return new InputError('invalid_input', sentence, name || undefined);
}
