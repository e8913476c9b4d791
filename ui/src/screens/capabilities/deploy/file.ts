import type { DeployRequest } from '#api';
import { Failure } from '#api/failure';
import { parseDocument } from '#lib/json';
import { fromRequest, type Draft } from '../../../features/capabilities/draft';

export const FILE_TYPES = '.js,.mjs,.ts,.mts,.json';
/** Well above what the runtime takes, and a bound on what the editor is asked to hold. */
const MAX_MB = 32;

/**
 * `draft` with a file in it, as `sigil deploy` reads one: source, or a whole request in JSON.
 * Source without a default export is taken for the body of a function.
 */
export async function withFile(draft: Draft, file: File): Promise<Draft> {
  const [, stem = '', type = ''] = /^(.*)(\.[^.]+)$/.exec(file.name.toLowerCase()) ?? [];
  if (!FILE_TYPES.split(',').includes(type))
    throw new Failure(
      `${file.name} is not a capability. Give JavaScript, TypeScript, or a deploy request in JSON.`,
    );
  if (file.size > MAX_MB << 20) throw new Failure(`${file.name} is larger than ${MAX_MB} MB.`);

  const name = stem
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 40)
    .replace(/^-|-$/g, '');
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer());
    if (type === '.json') return fromRequest({ name, agent: draft.agent, ...requestIn(text, draft) });
    const form = /^\s*export\s+default\b|\bexport\s*\{[^}]*\bdefault\b|[;}]export\s+default\b/m.test(text)
      ? 'code'
      : 'execute';
    return { ...draft, name, form, [form]: text };
  } catch (thrown) {
    throw new Failure(`${file.name} cannot be read. ${Failure.from(thrown).message}`);
  }
}

/** The editor would drop a field that it does not know, so that is refused here. */
function requestIn(text: string, draft: Draft): DeployRequest {
  const request = parseDocument(text);
  if (typeof request !== 'object' || request === null || !('code' in request || 'execute' in request))
    throw new Failure('A deploy request is an object with `code` or `execute`.');
  for (const [field, value] of Object.entries(request)) {
    if (field === 'form' || !Object.hasOwn(draft, field))
      throw new Failure(`A deploy has no field \`${field}\`.`);
    if (value === null) continue;
    if (
      ['name', 'agent', 'type', 'code', 'execute', 'description'].includes(field) &&
      typeof value !== 'string'
    )
      throw new Failure(`\`${field}\` must be text.`);
    if (['tags', 'examples', 'requires', 'bindings', 'hosts'].includes(field) && !Array.isArray(value))
      throw new Failure(`\`${field}\` must be a list.`);
    if (field === 'folders' && !(Array.isArray(value) && value.every(isFolder)))
      throw new Failure('`folders` must be a list of paths, or of `{"path": …, "write": true}`.');
    if (field === 'schedule' && !isSchedule(value))
      throw new Failure(
        '`schedule` must be a cron expression, or `{"cron", "timezone", "input", "missed"}`.',
      );
  }
  return request as DeployRequest;
}

function isSchedule(schedule: unknown): boolean {
  if (typeof schedule !== 'object' || schedule === null)
    return typeof schedule === 'string' || schedule === false;
  const { cron, timezone, missed } = schedule as Record<string, unknown>;
  const isKnown = Object.keys(schedule).every((key) => ['cron', 'timezone', 'input', 'missed'].includes(key));
  return isKnown && [cron, timezone ?? '', missed ?? ''].every((text) => typeof text === 'string');
}

function isFolder(folder: unknown): boolean {
  if (typeof folder !== 'object' || folder === null) return typeof folder === 'string';
  const { path, write = false, ...rest } = folder as Record<string, unknown>;
  return typeof path === 'string' && typeof write === 'boolean' && Object.keys(rest).length === 0;
}
