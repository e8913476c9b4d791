// Runs the cases in parity/ on workerd. `node dist/parity.js [--json] [SUBJECT...]` prints its
// answers; with `--json`, each subject's module too, for the tests that run it in the sandbox.

import { readdirSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';

import { build, transform } from 'esbuild';
import { Miniflare } from 'miniflare';

import { header, listen, send } from './http.ts';
import { answerKv } from './runtime/kv.ts';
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

async function bundle(contents: string): Promise<string> {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: CASES },
    bundle: true,
    format: 'esm',
    platform: 'browser',
    conditions: ['workerd', 'worker'],
    define: { SEED: process.env.PARITY_SEED ?? '20240229', SCALE: process.env.PARITY_SCALE ?? '0.25' },
    write: false,
    logLevel: 'error',
  });
  return outputFiles.map((file) => file.text).join('');
}

/** What the sandbox is given, and what workerd is. Types are left in the first, and esbuild strips the second. */
async function modulesOf(file: string): Promise<[string, string]> {
  const serving = `import { serve } from './kit/serve.js'; export default serve(cases);`;
  if (file.endsWith('.js')) {
    const code = await bundle(`import cases from './${file}'; ${serving}`);
    return [code, code];
  }
  const cases = readFileSync(join(CASES, file), 'utf8').replace(/^export default /m, 'const cases = ');
  const code = cases + (await bundle(serving));
  return [code, (await transform(code, { loader: 'ts' })).code];
}

async function answersOf(get: (name: string) => Promise<string>) {
  const cases = [];
  for (const item of JSON.parse(await get('')) as Case[])
    cases.push({ ...item, answer: await get(item.name) });
  return cases;
}

/** The double has no D1 behind its binding, and Miniflare has. */
async function runOnMiniflare(file: string) {
  const [code, script] = await modulesOf(file);
  const compatibilityDate = compatibility('DATE') as string;
  // Without `cf: false` it would ask Cloudflare for a sample of `request.cf`.
  const miniflare = new Miniflare({
    modules: true,
    script,
    compatibilityDate,
    d1Databases: ['DB'],
    cf: false,
  });
  try {
    const get = async (name: string) => (await miniflare.dispatchFetch(`http://tool.test/${name}`)).text();
    return { name: parse(file).name, code, bindings: ['D1:DB'], cases: await answersOf(get) };
  } finally {
    await miniflare.dispose();
  }
}

async function run(file: string, echoAddress: string) {
  const subject = parse(file).name;
  const [code, javascript] = await modulesOf(file);
  const stores = subject === 'kv' ? ['STORE'] : [];
  const upload = {
    id: subject,
    etag: subject,
    main_module: 'main.js',
    modules: { 'main.js': javascript },
    compatibility_date: compatibility('DATE') as string,
    compatibility_flags: compatibility('FLAGS') as string[],
    tags: [],
    bindings: stores.map((name) => ({ type: 'kv_namespace' as const, name, namespace_id: name })),
  };
  const workerd = new Workerd(echoAddress, upload, () => PATIENCE_MS);
  const get = async (name: string) => {
    const answer = await workerd.send({ 'x-double-url': `http://tool.test/${encodeURIComponent(name)}` });
    const exception = header(answer, 'x-double-exception');
    if (exception) throw new Error(`${subject}/${name} on workerd: ${decodeURIComponent(exception)}`);
    return text(answer);
  };
  const cases = await answersOf(get);
  workerd.stop();
  return { name: subject, code, bindings: stores.map((name) => `KV:${name}`), cases };
}

const { values, positionals } = parseArgs({ options: { json: { type: 'boolean' } }, allowPositionals: true });
const files = readdirSync(CASES)
  .filter((file) => /\.[jt]s$/.test(file))
  .filter((file) => positionals.length === 0 || positionals.some((prefix) => file.startsWith(prefix)));
const store = { id: '', title: '', entries: new Map() };

// Whatever a case fetches is answered with the body and the type that it sent.
const echo = await listen(async (request, response) => {
  if (header(request, 'x-double-service').startsWith('kv ')) {
    send(response, await answerKv(store, request));
    return;
  }
  const type = header(request, 'content-type');
  send(response, { status: 200, headers: type ? { 'content-type': type } : {}, body: await buffer(request) });
});
try {
  const subjects = [];
  for (const file of files)
    subjects.push(await (file === 'd1.js' ? runOnMiniflare(file) : run(file, echo.address)));
  if (values.json) console.log(JSON.stringify(subjects));
  for (const { name, cases } of values.json ? [] : subjects) {
    for (const item of cases) console.log(`${name}/${item.name}: ${item.answer}`);
  }
} finally {
  await stopAll();
  echo.server.close().closeAllConnections();
}
