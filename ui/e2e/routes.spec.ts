import { test as base, button, card, dialog, expect, expectAccessible, field, link, shows } from './support';

const test = base.extend<{ configure: (routes: string) => Promise<void> }>({
  configure: async ({ sigil, modelServer }, use) => {
    const { url } = await modelServer();
    await use(async (routes) => {
      const { revision } = await sigil.json<{ revision: string }>('/_api/config');
      const text = `sigil:
  listen: 127.0.0.1:0
  upstreams:
    # About one.
    one: { url: "${url}" }
    # About two.
    two: { url: "${url}" }
    # About three.
    three: { url: "${url}" }
  pools:
    main:
      upstreams:
        - one # the quick one
        - two
        - three # the last resort
    spare: { upstreams: [three] }
    side: { upstreams: [three] }
  routes:
${routes}
`;
      await sigil.json('/_api/config', { method: 'PUT', body: { text, revision } });
    });
  },
});

test('routes are reordered, a model name shows where it goes, and one that exists is asked about', async ({
  page,
  sigil,
  open,
  configure,
}) => {
  await configure('    - { model: "gpt-*", pool: main }');
  await open('models/pools');
  const answer = card(page, 'Routes').getByRole('status');
  async function add(glob: string) {
    await button(page, 'Add route').click();
    await field(dialog(page), 'Models').fill(glob);
    await field(dialog(page), 'Pool').selectOption('spare');
    await button(dialog(page), 'Add').click();
  }

  await add('*-mini');
  await expect(dialog(page)).toBeHidden();
  await field(page, 'Try a model name').fill('gpt-5-mini');
  await expect(answer).toHaveText('gpt-5-mini goes to the pool main, by the route for gpt-*.');
  await button(page, 'Move the route for *-mini up').click();
  await expect(answer).toHaveText('gpt-5-mini goes to the pool spare, by the route for *-mini.');
  await expect(button(page, 'Move the route for *-mini down')).toBeFocused();
  await field(page, 'Try a model name').fill('llama');
  await expect(answer).toHaveText('No route takes llama, so it is refused.');
  await expectAccessible(page);

  await add('gpt-*');
  const question = page.getByRole('dialog', { name: 'There is a route for gpt-* already' });
  await expect(question).toContainText('Its calls go to the pool main. They would go to spare instead.');
  await button(question, 'Cancel').click();
  expect(await sigil.json('/_api/routes/match?model=gpt-5')).toMatchObject({ pool: 'main' });
  await button(dialog(page), 'Add').click();
  await button(question, 'Change the route').click();
  await expect(field(page, 'Pool for gpt-*')).toHaveValue('spare');
});

test('a pool shows that it is a fallback, or a script’s', async ({ page, open, configure }) => {
  await configure(`    - script: "function route(request) { return request.model === 'odd' ? 'side' : null }"
    - { model: "gpt-*", pool: main, fallback: { pool: spare } }`);
  await open('models/pools');
  await shows(card(page, 'spare'), 'Fallback for gpt-*');
  await shows(card(page, 'side'), 'Named by the route for a script’s choice');
  await expect(page.getByText('No route names it')).toHaveCount(0);
  await button(page, 'Remove the pool spare').click();
  await expect(page.getByText('The pool spare is the fallback for gpt-*. Change that first.')).toBeVisible();
  await button(page, 'Remove the pool side').click();
  await expect(dialog(page)).toContainText(
    'Calls that the route for a script’s choice sends to it will fail.',
  );
});

test('a double click takes one member out, Undo puts it back, and comments stay with their entries', async ({
  page,
  sigil,
  open,
  configure,
}) => {
  await configure('    - { model: "*", pool: main }');
  await open('models/pools');
  const members = page.getByRole('list', { name: 'Upstreams of main' }).getByRole('link');
  await button(page, 'Take two out of main').dblclick();
  await expect(members).toHaveText(['one', 'three']);
  await button(page, 'Undo').click();
  await expect(members).toHaveText(['one', 'two', 'three']);
  expect(sigil.config).toMatch(/- one # the quick one\s+- two\s+- three # the last resort/);

  await link(card(page, 'main'), 'two').first().click();
  await button(page, 'Remove two').click();
  await button(dialog(page), 'Remove').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Models');
  expect(sigil.config).toMatch(/# About one.\s+one: .*\s+# About three.\s+three:/);
  expect(sigil.config).not.toContain('About two');
});
