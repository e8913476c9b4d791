import { execFileSync } from 'node:child_process';
import {
  button,
  card,
  copied,
  dialog,
  editor,
  expect,
  expectAccessible,
  field,
  link,
  shows,
  test,
} from './support';

test('a call is made from a form, or from the same body as JSON', async ({ page, sigil, open }) => {
  const properties = {
    city: { type: 'string', description: 'Where' },
    days: { type: 'integer', maximum: 7, default: 1 },
    unit: { enum: ['C', 'F'] },
    hourly: { type: 'boolean' },
    only: { type: 'array' },
  };
  await sigil.deploy({
    name: 'forecast',
    schema: { properties, required: ['city'] },
    execute: 'return input',
  });
  await open('capabilities/owner--forecast/try');

  await button(page, 'Send').click();
  await expect(field(page, 'city')).toHaveAttribute('aria-invalid', 'true');
  await field(page, 'days').fill('a week');
  await expect(field(page, 'days')).toHaveAccessibleDescription('This takes a whole number.');
  await expectAccessible(page);

  await field(page, 'days').clear();
  await field(page, 'city').fill('Oslo');
  await field(page, 'unit').selectOption('F');
  await field(page, 'hourly').selectOption('false');
  await field(page, 'only').fill('["rain"]');
  await page.keyboard.press('Control+Enter');
  await shows(card(page, 'Answer'), '200');
  const answer = card(page, 'Answer').locator('pre').first();
  await expect(answer).toContainText('Oslo');
  expect(JSON.parse(await answer.innerText())).toEqual({
    city: 'Oslo',
    days: 1,
    unit: 'F',
    hourly: false,
    only: ['rain'],
  });

  await field(page, 'JSON').check();
  await expect(editor(page, 'Body')).toContainText('"city": "Oslo"');
  await editor(page, 'Body').fill('{"city": "Bergen", "extra": 1}');
  await field(page, 'Form').check();
  await expect(field(page, 'city')).toHaveValue('Bergen');
  await field(page, 'days').fill('2');
  await button(page, 'Send').click();
  await shows(answer, /(?=.*"days": 2)(?=.*"extra": 1)/);

  await link(page, 'Trace').click();
  await shows(page.getByRole('main'), /^Traffic.*owner--forecast/);
});

test('dependencies are followed both ways, and removing one takes a second yes', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'base', execute: 'return 1' });
  await sigil.deploy({ name: 'middle', requires: ['base'], execute: 'return deps.base()' });
  await sigil.deploy({ name: 'top', requires: ['middle'], execute: 'return deps.middle()' });
  await open('capabilities/owner--top/dependencies');
  await button(page, 'Show what owner--middle requires').click();
  await link(card(page, 'Requires'), 'owner--base').click();
  await button(page, 'Show what requires owner--middle').click();
  await shows(card(page, 'Required by'), 'owner--middle owner--top');
  await expectAccessible(page);

  await button(page, 'Remove owner--base').click();
  await button(dialog(page), 'Remove').click();
  await shows(dialog(page), 'These will fail without it: owner--middle.');
  expect(await sigil.json('/run/top')).toBe(1);
  await button(page, 'Remove anyway').click();
  await shows(page.getByRole('main'), '2 capabilities');
  await open('capabilities/owner--middle/dependencies');
  await shows(card(page, 'Requires'), 'owner--base Missing');
});

for (const [title, pull, stops] of [
  ['an answer without end is cut short', 'stream.enqueue(new Uint8Array(65536).fill(120))', false],
  [
    'Stop hangs up on a stream',
    'await new Promise((done) => setTimeout(done, 100)); stream.enqueue(new Uint8Array([120]))',
    true,
  ],
] as const) {
  test(`${title}, and its call ends`, async ({ page, sigil, open }) => {
    const body = `new ReadableStream({ async pull(stream) { ${pull} } })`;
    await sigil.deploy({ name: 'endless', code: `export default { fetch: () => new Response(${body}) }` });
    await open('capabilities/owner--endless/try');
    await button(page, 'Send').click();

    await shows(card(page, 'Answer'), stops ? 'xx' : 'only its start was read');
    if (stops) await button(page, 'Stop').click();
    await expect.poll(() => sigil.json('/_api/slots')).toMatchObject({ items: [{ in_flight: 0 }] });
  });
}

test("a capability's redirect is not followed with the owner's token", async ({ page, sigil, open }) => {
  const redirect = 'new Response(null, { status: 307, headers: { location: "/_api/agents" } })';
  const code = `export default { fetch: () => ${redirect} }`;
  await sigil.deploy({ name: 'moved', code, examples: [{ name: 'unasked' }] });
  await open('capabilities/owner--moved/try');
  await button(page, 'Send').click();

  await shows(card(page, 'Answer'), 'It answered with a redirect');
  expect(await sigil.json('/_api/agents')).toEqual({ items: [] });
});

test('an edit keeps what the layers do for a capability', async ({ page, sigil, open }) => {
  const layers = {
    cache: { ttl: '1h', max_stale: '5s' },
    fallback: { answer: 'later' },
    payload: { require_headers: true },
  };
  await sigil.deploy({ name: 'one', execute: 'return 1', ...layers });
  await open('capabilities/owner--one');
  await shows(
    card(page, 'About'),
    'Cache 1h, then stale for 5s Fallback 200 "later" Payload Headers required',
  );
  await expectAccessible(page);

  await link(page, 'Edit').click();
  await field(page, 'Description').fill('Edited');
  await button(page, 'Deploy').click();
  await shows(card(page, 'About'), 'Edited');
  expect(await sigil.json('/_api/inspect/one')).toMatchObject({ version: 2, ...layers });
});

test('what is tried outlasts the logs and a reload, and its curl line makes the same call', async ({
  page,
  sigil,
  open,
}) => {
  const code = 'export default { fetch: (it) => new Response(new URL(it.url).searchParams.get("q")) }';
  await sigil.deploy({ name: 'echo', code, examples: [{ n: 1 }] });
  await open('capabilities/owner--echo/try');
  await editor(page, 'Body').fill('{"n":  2}');
  await link(page, 'Logs').click();
  await link(page, 'Try it').click();
  await expect(editor(page, 'Body')).toHaveText('{"n":  2}');
  await field(page, 'Path and query').fill('/a b?q=a b [c] é');
  await page.reload();
  await button(page, 'Send').click();
  await shows(card(page, 'Answer'), 'a b [c] é');

  const env = { PATH: process.env.PATH, HOME: sigil.userHome, SIGIL_TOKEN: sigil.ownerToken };
  const line = await copied(page, 'the curl line');
  expect(execFileSync('sh', ['-c', line], { env, encoding: 'utf8', stdio: 'pipe' })).toBe('a b [c] é');

  await button(page, 'Reset').click();
  await expect(editor(page, 'Body')).toContainText('"n": 1');
});

test('earlier log entries are counted, and can be shown', async ({ page, sigil, open }) => {
  await sigil.deploy({
    name: 'chatty',
    execute: 'for (let n = 0; n < 43; n++) console.log(`line ${input.from + n}.`)',
  });
  for (let from = 1; from <= 301; from += 43) await sigil.run('chatty', { body: { from } });
  await open('capabilities/owner--chatty/logs');
  await shows(card(page, 'Logs'), '101 earlier entries are not shown.');
  await expectAccessible(page);
  await button(page, 'Show earlier').click();
  await expect(page.getByRole('log').locator('pre')).toHaveText(
    Array.from({ length: 301 }, (_, n) => `line ${n + 1}.`),
  );
  await expect(page.getByText('line 101.')).toBeInViewport();
  await expect(button(page, 'Show earlier')).toBeHidden();
});
