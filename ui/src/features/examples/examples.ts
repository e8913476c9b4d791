import type { DeployRequest } from '#api';
import countdown from './sources/countdown.js?raw';
import csvSummary from './sources/csv-summary.js?raw';
import expenses from './sources/expenses.js?raw';
import flaky from './sources/flaky.js?raw';
import githubIssues from './sources/github-issues.js?raw';
import greeting from './sources/hello.js?raw';
import jwt from './sources/jwt.js?raw';
import notes from './sources/notes.js?raw';
import pageWatch from './sources/page-watch.js?raw';
import reminder from './sources/reminder.js?raw';
import wordCount from './sources/word-count.js?raw';
import yamlToJson from './sources/yaml-to-json.js?raw';

export type Example = DeployRequest & { name: string; description: string; tags: string[] };

/** An `execute` example is a whole function in its file, so that it can be type-checked. A deploy takes its imports and its body. */
function bodyOf(source: string): string {
  const body = /^export default (?:async )?function .*\{\r?\n([^]*)^\}\s*$/m.exec(source)?.[1];
  if (body === undefined) throw new Error(`This example is not one exported function:\n${source}`);
  const imports = /^[^]*^import .*;\s+/m.exec(source)?.[0] ?? '';
  return imports + body.replace(/^ {2}/gm, '');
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
    name: 'yaml-to-json',
    description: 'Converts YAML to JSON, with a package that is fetched from npm when you deploy.',
    tags: ['package'],
    schema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    execute: bodyOf(yamlToJson),
    examples: [{ text: 'languages: [Rust, TypeScript]' }],
  },
  {
    name: 'expenses',
    description: 'Records an expense in a SQL database, and gives the total of each category.',
    tags: ['sql', 'd1'],
    schema: {
      type: 'object',
      properties: { amount: { type: 'number' }, category: { type: 'string' }, note: { type: 'string' } },
      required: ['amount', 'category'],
    },
    execute: bodyOf(expenses),
    bindings: ['D1:DB'],
    examples: [{ amount: 4.5, category: 'food', note: 'Coffee' }],
  },
  {
    name: 'csv-summary',
    description: 'Lists the CSV files in ~/Downloads, or sums up one of them. It gets to read that folder.',
    tags: ['folder', 'node'],
    schema: {
      type: 'object',
      properties: { file: { type: 'string', description: 'Without it, the files are listed' } },
    },
    execute: bodyOf(csvSummary),
    folders: [{ path: '~/Downloads', write: false }],
  },
  {
    name: 'reminder',
    description: 'Sends a reminder to your inbox at 09:00 on weekdays.',
    tags: ['schedule', 'notify'],
    schema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    execute: bodyOf(reminder),
    bindings: ['NOTIFY'],
    schedule: { cron: '0 9 * * 1-5', input: { text: 'Plan the day.' } },
    examples: [{ text: 'Water the plants.' }],
  },
  {
    name: 'page-watch',
    description: 'Fetches a web page every hour, and tells you when it has changed.',
    tags: ['schedule', 'notify'],
    schema: { type: 'object', properties: { url: { type: 'string' } }, required: ['url'] },
    execute: bodyOf(pageWatch),
    bindings: ['KV:PAGES', 'NOTIFY'],
    schedule: { cron: '0 * * * *', input: { url: 'https://example.com/' } },
    examples: [{ url: 'https://example.com/' }],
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
    name: 'jwt',
    description: 'Signs a JWT with node:crypto, and a secret that its code has to read, once you grant that.',
    tags: ['secret', 'node'],
    schema: {
      type: 'object',
      properties: { subject: { type: 'string' }, minutes: { type: 'integer', minimum: 1, default: 60 } },
      required: ['subject'],
    },
    execute: bodyOf(jwt),
    bindings: ['SECRET:SIGNING_KEY'],
    examples: [{ subject: 'ada' }],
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
