/** A capability's input as a form: a field for each property of its schema. */

import { isJson, isWrittenNumber, json, parseJson } from '#lib/json';

export interface InputField {
  name: string;
  /** `json` is for whatever has no control of its own, such as a list. */
  kind: 'text' | 'number' | 'integer' | 'choice' | 'json';
  required: boolean;
  description?: string;
  /** As it would be typed. */
  default?: string;
  /** Each as JSON. */
  choices: string[];
}

export interface Entries {
  /** What is in each field, in their order. An empty one is not sent. */
  typed: string[];
  /** What the body holds that no field can show. It is sent unless its field is filled in. */
  others: [name: string, value: unknown][];
}

type Fields = Record<string, unknown>;

/** An agent wrote the schema, and a form longer than this would serve nobody. */
const MAX_FIELDS = 100;
const MAX_CHOICES = 200;
const MAX_HOPS = 8;

const isObject = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !isWrittenNumber(value);

export function fieldsOf(schema: unknown): InputField[] {
  const { properties, required } = resolved(schema, schema);
  if (!isObject(properties)) return [];
  const named = Object.entries(properties).slice(0, MAX_FIELDS);
  return named.map(([name, property]) => {
    const rules = resolved(property, schema);
    const choices = choicesOf(rules);
    const field: InputField = {
      name,
      kind: choices.length > 0 ? 'choice' : kindOf(rules.type),
      required: Array.isArray(required) && required.includes(name) && !('default' in rules),
      description: [rules.description, rules.title].find((text) => typeof text === 'string'),
      choices,
    };
    return { ...field, default: asTyped(field, rules.default) };
  });
}

/** Undefined unless the body is a JSON object, or empty. */
export function fromBody(fields: InputField[], body: string): Entries | undefined {
  const input: unknown = body.trim() === '' ? {} : isJson(body) && parseJson(body);
  if (!isObject(input)) return undefined;
  const values = new Map(Object.entries(input));
  const typed = fields.map((field) => {
    const text = asTyped(field, values.get(field.name)) ?? '';
    if (text) values.delete(field.name);
    return text;
  });
  return { typed, others: [...values] };
}

/** It is put together as text, so that a number too long for JavaScript keeps its digits. */
export function toBody(fields: InputField[], { typed, others }: Entries): string {
  const members = new Map<string, string>();
  for (const [index, field] of fields.entries()) {
    const text = typed[index] ?? '';
    if (isBlank(field, text)) continue;
    const asString = field.kind === 'text' || problemWith(field, text);
    members.set(field.name, asString ? JSON.stringify(text) : text.trim());
  }
  for (const [name, value] of others) if (!members.has(name)) members.set(name, json(value));
  const lines = [...members].map(
    ([name, text]) => `  ${JSON.stringify(name)}: ${text.replaceAll('\n', '\n  ')}`,
  );
  return lines.length > 0 ? `{\n${lines.join(',\n')}\n}` : '{}';
}

/** Only what cannot be written as JSON. The rest of the schema is for the runtime to judge. */
export function problemWith(field: InputField, text: string): string | undefined {
  if (field.kind === 'text' || isBlank(field, text)) return undefined;
  const value: unknown = isJson(text) ? JSON.parse(text) : undefined;
  if (field.kind === 'integer' && !Number.isInteger(value)) return 'This takes a whole number.';
  if (field.kind === 'number' && typeof value !== 'number') return 'This takes a number.';
  return value === undefined ? 'This takes JSON, as in ["a", 1].' : undefined;
}

function isBlank({ kind }: InputField, text: string): boolean {
  return (kind === 'text' ? text : text.trim()) === '';
}

function asTyped({ kind, choices }: InputField, value: unknown): string | undefined {
  if (value === undefined) return undefined;
  if (kind === 'text') return typeof value === 'string' ? value : undefined;
  const text = JSON.stringify(value);
  return (
    kind === 'choice'
      ? choices.includes(text)
      : kind === 'json' || typeof value === 'number' || isWrittenNumber(value)
  )
    ? text
    : undefined;
}

function kindOf(type: unknown): InputField['kind'] {
  const [only, ...more] = [type].flat().filter((name) => name !== 'null');
  if (more.length > 0) return 'json';
  return only === 'string' ? 'text' : only === 'number' || only === 'integer' ? only : 'json';
}

function choicesOf(rules: Fields): string[] {
  const values = rules.enum ?? ('const' in rules ? [rules.const] : rules.type === 'boolean' && [true, false]);
  if (!Array.isArray(values) || values.length > MAX_CHOICES) return [];
  return [...new Set(values.map((value) => JSON.stringify(value)))];
}

/** Follows `$ref`, which the runtime allows only as a pointer into the schema itself. */
function resolved(schema: unknown, root: unknown): Fields {
  let rules = isObject(schema) ? schema : {};
  for (let hop = 0; hop < MAX_HOPS; hop++) {
    const { $ref, ...own } = rules;
    if (typeof $ref !== 'string') break;
    const steps = $ref.split('/').slice(1);
    const target = steps.reduce<unknown>(
      (part, step) => (isObject(part) ? part[step.replaceAll('~1', '/').replaceAll('~0', '~')] : undefined),
      root,
    );
    rules = { ...(isObject(target) ? target : {}), ...own };
  }
  return rules;
}
