import type { DeployRequest } from '#api';
import countdown from './sources/countdown.js?raw';
import flaky from './sources/flaky.js?raw';
import githubIssues from './sources/github-issues.js?raw';
import greeting from './sources/hello.js?raw';
import notes from './sources/notes.js?raw';
import sign from './sources/sign.js?raw';
import wordCount from './sources/word-count.js?raw';

export type Example = DeployRequest & { name: string; description: string; tags: string[] };

/** An `execute` example is a whole function in its file, so that it can be type-checked. A deploy takes its body. */
function bodyOf(source: string): string {
  const body = /^export default (?:async )?function .*\{\r?\n([^]*)^\}\s*$/m.exec(source)?.[1];
  if (body === undefined) throw new Error(`This example is not one exported function:\n${source}`);
  return body.replace(/^ {2}/gm, '');
}

export const hello: Example = {
  name: 'hello',
  description: 'Greets someone by name.',
  tags: ['schema'],
  schema: { type: 'object', properties: { name: { type: 'string', default: 'world' } } },
  execute: bodyOf(greeting),
  examples: [{ name: 'Ada' }],
};

export const examples: Example[] = [
  hello,
  {
    name: 'word-count',
    description: 'Counts the words of a text, and finds the commonest.',
    tags: ['schema', 'logs'],
    schema: {
      type: 'object',
      properties: { text: { type: 'string' }, top: { type: 'integer', minimum: 1, default: 3 } },
      required: ['text'],
    },
    execute: bodyOf(wordCount),
    examples: [{ text: 'To be, or not to be' }],
  },
  {
    name: 'notes',
    type: 'persistent',
    description: 'Keeps notes that outlast an eviction: PUT, GET or DELETE /key.',
    tags: ['module', 'kv'],
    code: notes,
    bindings: ['KV:NOTES'],
  },
  {
    name: 'countdown',
    type: 'ephemeral',
    description: 'Streams a countdown, line by line. It expires by itself.',
    tags: ['module', 'stream'],
    code: countdown,
  },
  {
    name: 'github-issues',
    description: 'Lists a repository’s open issues, with a sealed token that the code never sees.',
    tags: ['secret', 'fetch'],
    schema: {
      type: 'object',
      properties: { repository: { type: 'string', pattern: '^[\\w-]+/[\\w.-]+$' } },
      required: ['repository'],
    },
    execute: bodyOf(githubIssues),
    bindings: ['SECRET:GITHUB_TOKEN@api.github.com'],
    examples: [{ repository: 'rust-lang/rust' }],
  },
  {
    name: 'sign',
    description: 'Signs a message with a secret that its code has to read, once you grant that.',
    tags: ['secret', 'crypto'],
    schema: { type: 'object', properties: { message: { type: 'string' } }, required: ['message'] },
    execute: bodyOf(sign),
    bindings: ['SECRET:SIGNING_KEY'],
    examples: [{ message: 'Hello' }],
  },
  {
    name: 'flaky',
    description: 'Throws when asked to. Keep calling it to see its breaker open.',
    tags: ['breaker'],
    schema: { type: 'object', properties: { fail: { type: 'boolean', default: true } } },
    execute: bodyOf(flaky),
    examples: [{ fail: true }],
  },
];
