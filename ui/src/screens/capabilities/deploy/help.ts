/** What the editor teaches about writing a capability. Backticks set code. */

export interface Topic {
  title: string;
  text: string;
  code?: string;
}

export const topics: Topic[] = [
  {
    title: 'Node.js',
    text: 'Write JavaScript or TypeScript as for Node.js. There are `Buffer`, `process` and most `node:` modules, and the web’s APIs, such as `fetch`. There are no native addons, child processes, sockets or WebAssembly.',
    code: 'import { createHash } from "node:crypto";',
  },
  {
    title: 'Packages',
    text: 'Import any pure-JavaScript npm package, in a function as well as in a module. It is installed when you deploy, and keeps its version until you ask for another.',
    code: 'import YAML from "yaml";\nimport { parse } from "npm:yaml@2";\nconst { stringify } = require("yaml");',
  },
  {
    title: 'SQL',
    text: 'The binding `D1:DB` is a SQLite database with the API of Cloudflare’s D1. On this machine it needs no grant. An agent’s capabilities share it, and you can browse it under Databases.',
    code: 'const { results } = await env.DB\n  .prepare("SELECT * FROM notes WHERE tag = ?").bind(input.tag).all();',
  },
  {
    title: 'Files',
    text: '`node:fs` reaches the folders that you list, once they are granted, and no others. A capability with a folder can fetch only from its `hosts`, so list the public ones too.',
    code: 'import { readFile } from "node:fs/promises";\nconst text = await readFile("march.csv", "utf8");',
  },
  {
    title: 'Secrets',
    text: 'With the binding `SECRET:KEY@api.example.com`, `env.KEY` is a placeholder that is filled in on the way to that host. To sign with a key, bind plain `SECRET:KEY`, which the code can read.',
  },
  {
    title: 'MCP servers',
    text: 'With the binding `MCP:files`, code calls the tools of your server `files`, as its author. A tool that is not marked read-only needs that agent’s grant.',
    code: 'const result = await env.files.read_text_file({ path: "/data/notes.md" });',
  },
  {
    title: 'Schedules and the inbox',
    text: 'With a schedule it runs by itself while Sigil Console does. With the binding `NOTIFY` it can send you a desktop notification, which stays in the inbox. That needs no grant.',
    code: 'await env.NOTIFY.send({ title: "Backup done", body: "412 files" });',
  },
  {
    title: 'Limits',
    text: 'A call that needs more CPU time or memory than the default can ask for it under Limits. Global variables do not last, so keep state in `D1:` or `KV:`.',
  },
];
