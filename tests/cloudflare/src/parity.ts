// Runs the cases in parity/ on workerd. `node dist/parity.js [--json] [SUBJECT...]` prints its
// answers; with `--json`, each subject's module too, for the tests that run it in the sandbox.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';

import { build } from 'esbuild';

import { header, listen, send } from './http.ts';
import { stopAll, Workerd } from './runtime/workerd.ts';

const CASES = join(import.meta.dirname, '../parity');
const UPLOADER = join(import.meta.dirname, '../../../src-tauri/crates/sigil-workers/src/script.rs');
const PATIENCE_MS = 120_000;

interface Case {
  name: string;
  difference?: { reason: string; ours: string };
}

/** Read from the code that uploads scripts, so that the two cannot drift apart. */
function compatibility(name: 'DATE' | 'FLAGS'): unknown {
  const declaration = new RegExp(`const COMPATIBILITY_${name}:[^=]+=([^;]+);`);
  const value = declaration.exec(readFileSync(UPLOADER, 'utf8'))?.[1];
  if (value === undefined) throw new Error(`${UPLOADER} no longer has COMPATIBILITY_${name}.`);
  return JSON.parse(value.replace(/,\s*]/, ']'));
}

async function bundle(subject: string): Promise<string> {
  const contents = `import cases from './${subject}.js';
    import { serve } from './kit/serve.js';
    export default serve(cases);`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: CASES },
    bundle: true,
    format: 'esm',
    platform: 'browser',
    conditions: ['workerd', 'worker'],
    write: false,
    logLevel: 'error',
  });
  return outputFiles.map((file) => file.text).join('');
}

async function run(subject: string, echoAddress: string) {
  const code = await bundle(subject);
  const upload = {
    id: subject,
    etag: subject,
    main_module: 'main.js',
    modules: { 'main.js': code },
    compatibility_date: compatibility('DATE') as string,
    compatibility_flags: compatibility('FLAGS') as string[],
    tags: [],
    bindings: [],
  };
  const workerd = new Workerd(echoAddress, upload, () => PATIENCE_MS);
  const get = async (name: string) => {
    const answer = await workerd.send({ 'x-double-url': `http://tool.test/${encodeURIComponent(name)}` });
    const exception = header(answer, 'x-double-exception');
    if (exception) throw new Error(`${subject}/${name} on workerd: ${decodeURIComponent(exception)}`);
    return text(answer);
  };
  const cases = [];
  for (const item of JSON.parse(await get('')) as Case[])
    cases.push({ ...item, answer: await get(item.name) });
  workerd.stop();
  return { name: subject, code, cases };
}

const { values, positionals } = parseArgs({ options: { json: { type: 'boolean' } }, allowPositionals: true });
const names = readdirSync(CASES)
  .filter((file) => file.endsWith('.js'))
  .map((file) => file.slice(0, -'.js'.length))
  .filter((name) => positionals.length === 0 || positionals.some((prefix) => name.startsWith(prefix)));

// Whatever a case fetches is answered with the body and the type that it sent.
const echo = await listen(async (request, response) => {
  const type = header(request, 'content-type');
  send(response, { status: 200, headers: type ? { 'content-type': type } : {}, body: await buffer(request) });
});
try {
  const subjects = [];
  for (const name of names) subjects.push(await run(name, echo.address));
  if (values.json) console.log(JSON.stringify(subjects));
  for (const { name, cases } of values.json ? [] : subjects) {
    for (const item of cases) console.log(`${name}/${item.name}: ${item.answer}`);
  }
} finally {
  await stopAll();
  echo.server.close().closeAllConnections();
}
