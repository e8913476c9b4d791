import type { CapabilityDetail, CapabilityType, DeployRequest, FolderAccess } from '#api';
import { Failure } from '#api/failure';
import { json, parseJson } from '#lib/json';
import { shortName } from './names';
import { fromSchedule, toSchedule, type ScheduleDraft } from './schedule';
import { tagsIn, tagsText } from './tags';

/** A deploy as it is typed. It keeps both forms of source, so that switching between them loses nothing. */
export interface Draft extends Record<TextField, string> {
  form: 'execute' | 'code';
  agent: string | undefined;
  type: CapabilityType;
  public: boolean;
  folders: FolderAccess[];
  schedule: ScheduleDraft;
}

export type TextField =
  | 'name'
  | 'execute'
  | 'schema'
  | 'code'
  | 'description'
  | 'tags'
  | 'examples'
  | 'requires'
  | 'bindings'
  | 'hosts'
  | 'ttl'
  | 'timeout'
  | 'cpu_time'
  | 'memory_mb'
  | 'cache'
  | 'fallback'
  | 'payload';

const HOW_TO_WRITE = "// Write as for Node.js. npm packages work too:\n// import YAML from 'yaml';\n";

const STARTERS = {
  execute: `${HOW_TO_WRITE}\n// A string is sent as it is, anything else as JSON.\nreturn { received: input };\n`,
  code: `${HOW_TO_WRITE}\nexport default {\n  async fetch(request, env, ctx) {\n    return new Response('Hello!');\n  },\n};\n`,
};

export function fromRequest(request: DeployRequest): Draft {
  const list = (items: string[] | null | undefined) => items?.join(', ') ?? '';
  const inline = (settings: object | null | undefined) => (settings ? JSON.stringify(settings) : '');
  return {
    form: request.code ? 'code' : 'execute',
    agent: request.agent ?? undefined,
    type: request.type ?? 'normal',
    public: request.public ?? false,
    name: request.name ?? '',
    execute: request.execute ?? STARTERS.execute,
    schema: request.schema === undefined || request.schema === null ? '' : json(request.schema),
    code: request.code ?? STARTERS.code,
    description: request.description ?? '',
    tags: tagsText(request.tags ?? []),
    examples: request.examples?.length ? JSON.stringify(request.examples) : '',
    requires: list(request.requires),
    bindings: list(request.bindings),
    hosts: list(request.hosts),
    folders: request.folders?.map(folderAccess) ?? [],
    ttl: String(request.ttl ?? ''),
    timeout: String(request.timeout ?? ''),
    cpu_time: String(request.cpu_time ?? ''),
    memory_mb: String(request.memory_mb ?? ''),
    cache: inline(request.cache),
    fallback: inline(request.fallback),
    payload: inline(request.payload),
    schedule: fromSchedule(request.schedule),
  };
}

export function fromDetail(detail: CapabilityDetail): Draft {
  return fromRequest({ ...detail, name: shortName(detail) });
}

/** Throws a `Failure` for what cannot be put into JSON. Everything else is for the runtime to judge. */
export function toRequest(draft: Draft): DeployRequest {
  const examples = parsed(draft, 'examples');
  return {
    name: draft.name.trim() || undefined,
    agent: draft.agent,
    type: draft.type,
    ttl: draft.type === 'ephemeral' ? wholeNumber(draft, 'ttl') : undefined,
    [draft.form]: draft[draft.form],
    schema: parsed(draft, 'schema'),
    description: draft.description.trim(),
    tags: tagsIn(draft.tags),
    examples: examples === undefined || Array.isArray(examples) ? examples : [examples],
    requires: listed(draft.requires),
    bindings: bindings(draft.bindings),
    hosts: listed(draft.hosts),
    folders: draft.folders.flatMap(({ path, write }) => (path.trim() ? { path: path.trim(), write } : [])),
    timeout: span(draft.timeout),
    cpu_time: span(draft.cpu_time),
    memory_mb: wholeNumber(draft, 'memory_mb'),
    public: draft.public,
    cache: parsed(draft, 'cache') as DeployRequest['cache'],
    fallback: parsed(draft, 'fallback') as DeployRequest['fallback'],
    payload: parsed(draft, 'payload') as DeployRequest['payload'],
    schedule: toSchedule(draft.schedule),
  };
}

/** The items of a field that has commas between them. */
function listed(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}

/** A path alone is only for reading, and so is one whose `write` is left out. */
function folderAccess(folder: string | { path: string; write?: boolean }): FolderAccess {
  const { path, write = false } = typeof folder === 'string' ? { path: folder } : folder;
  return { path, write };
}

/** No binding holds a space, so spaces part them as commas do. A sealed secret's hosts are parted in the same way. */
function bindings(text: string): string[] {
  // A space beside the `:` or the `@` is inside one binding.
  const items = text.replace(/\s*([:@])\s*/g, '$1').match(/[^\s,]+/g) ?? [];
  const joined: string[] = [];
  for (const item of items) {
    const isBinding = item === 'NOTIFY' || /^(KV|SECRET|MODEL|MCP|D1|R2):/i.test(item);
    const isHost = joined.at(-1)?.includes('@') && !isBinding;
    joined.push(isHost ? `${joined.pop() ?? ''},${item}` : item);
  }
  return joined;
}

function parsed(draft: Draft, field: TextField): unknown {
  try {
    return draft[field].trim() ? parseJson(draft[field]) : undefined;
  } catch (thrown) {
    throw new Failure(`What is written for the ${field} is not JSON. ${Failure.from(thrown).message}`, {
      field,
    });
  }
}

/** Bare seconds, or text with a unit. */
function span(text: string): number | string | undefined {
  return /^\d*\.?\d+$/.test(text.trim()) ? Number(text) : text.trim() || undefined;
}

function wholeNumber(draft: Draft, field: 'ttl' | 'memory_mb'): number | undefined {
  const rules = {
    ttl: 'The time to live is a whole number of seconds.',
    memory_mb: 'The memory is a whole number of megabytes.',
  };
  const text = draft[field].trim();
  if (!/^\d*$/.test(text)) throw new Failure(rules[field], { field });
  return text ? Number(text) : undefined;
}
