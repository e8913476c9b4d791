import { button, card, expect, field, shows, test } from './support';

const MARKUP = '<img src=x data-markup><b data-markup>';

test('markup that an agent wrote is shown as text wherever it appears', async ({ page, sigil, open }) => {
  const token = await sigil.addAgent('ada');
  const quoted = JSON.stringify(MARKUP);
  const body = {
    name: 'markup',
    description: MARKUP,
    tags: ['<b data-markup>'],
    bindings: ['KV:STORE'],
    schema: { properties: { [MARKUP]: { enum: [MARKUP], description: MARKUP }, fail: { type: 'boolean' } } },
    examples: [{ [MARKUP]: MARKUP }],
    execute: `console.log(${quoted}); await env.STORE.put(${quoted}, ${quoted}, { metadata: ${quoted} });
      if (input.fail) throw new Error(${quoted});
      return new Response(${quoted}, { headers: { 'content-type': 'text/html' } });`,
  };
  await sigil.json('/_api/deploy', { token, body });
  await sigil.deploy({
    agent: 'ada',
    name: 'asking',
    description: MARKUP,
    bindings: ['SECRET:KEY'],
    execute: `// ${MARKUP}`,
  });
  for (let call = 0; call < 5; call++) expect(await sigil.run('markup?fail=true', { token })).toBe(500);

  const expectText = async (place = page.getByRole('main')) => {
    await shows(place, MARKUP);
    await expect(page.locator('[data-markup]')).toHaveCount(0);
  };
  const parts = ['source', 'logs', 'versions', 'try'].map((part) => `capabilities/ada--markup/${part}`);
  for (const place of ['breakers/targets', 'capabilities', ...parts]) {
    await open(place);
    await expect(page.locator(`main nav [aria-current][href="#/${place}"]`)).toBeVisible();
    await expectText();
  }
  await button(page, 'Send').click();
  await expectText(card(page, 'Answer'));

  await open('capabilities/data');
  await page.getByRole('radio', { name: MARKUP }).check();
  await expectText(card(page, 'Value'));

  await sigil.fillDatabase('ada', `CREATE TABLE "${MARKUP}" AS SELECT '${MARKUP}' AS "${MARKUP}"`);
  await open('capabilities/databases');
  await expectText(card(page, 'Tables'));
  await expectText(page.getByRole('columnheader'));
  await expectText(page.getByRole('cell'));

  await page.keyboard.press('Control+k');
  await field(page, 'Command').fill('markup');
  await expectText(page.getByRole('listbox'));
});
