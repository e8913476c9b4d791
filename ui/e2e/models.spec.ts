import { button, card, copied, expect, expectAccessible, field, link, shows, test } from './support';
import { chat } from './support/models';

const inWords = { useInnerText: true };

test('upstreams are tested, added and ordered, and calls follow that order', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const [laptop, hosted] = [await modelServer(), await modelServer('right-key')];
  const dialog = page.getByRole('dialog');
  await open('models');
  await expectAccessible(page);

  await page.getByRole('button', { name: /^vLLM/ }).click();
  await field(page, 'URL').fill(laptop.url);
  await button(page, 'Test and add').click();
  await expect(card(page, 'OpenAI clients')).toContainText('vllm answers', inWords);
  await shows(page.getByRole('listitem', { name: 'vllm', exact: true }), /^Up /);
  expect(await copied(page, 'the OpenAI base URL')).toBe(`${sigil.url}/v1`);

  await button(page, 'Add upstream').click();
  await dialog.getByRole('radio', { name: 'Custom' }).check();
  await field(page, 'URL').fill(hosted.url);
  await field(page, 'Name').fill('hosted');
  await field(page, 'Key').fill('wrong-key');
  await page.keyboard.press('Enter');
  await expect(dialog).toContainText(/Failed:.*401.*Add anyway/s);
  expect(sigil.config).not.toContain('hosted');
  await expectAccessible(page);

  await field(page, 'Key').fill('right-key');
  await button(dialog, 'Test').click();
  await dialog.locator('select').and(field(page, 'Model')).selectOption('large');
  await button(dialog, 'Add').click();
  await expect(card(page, 'OpenAI clients')).toContainText('vllm answers then hosted', inWords);
  expect(sigil.config).not.toContain('right-key');
  expect(await chat(sigil)).toBe('vllm');
  await expectAccessible(page);

  await link(page, 'Pools and routes').click();
  const pool = card(page, 'default');
  await button(page, 'Move hosted up').click();
  await expect(pool).toContainText('hosted answers then vllm', inWords);
  expect([await chat(sigil), hosted.asked]).toEqual(['hosted', ['large']]);
  // The focus has stayed in the row that moved.
  await page.keyboard.press('Alt+ArrowDown');
  await expect(pool).toContainText('vllm answers then hosted', inWords);
  await field(page, 'How default picks').selectOption('Round robin');
  await expect(pool).toContainText('vllm hosted share', inWords);
  await expectAccessible(page);

  await link(page, 'Usage').click();
  await expect(page.getByRole('row', { name: 'owner large hosted 1 7 0% 3 $0.00' })).toBeVisible();
  await expectAccessible(page);
});

test('a server that runs on this machine is offered in the guide and here, and its API can be changed', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  sigil.localServers = `lm-studio=${(await modelServer()).url}`;
  await sigil.stop();
  await sigil.start();
  await open();
  await expect(card(page, 'Get started')).toContainText(/LM Studio is running.*2 models/s);

  await open('models');
  await page.getByRole('button', { name: /^Gemini/ }).click();
  await expect(field(page, 'API')).toHaveValue('chat,gemini');
  await page.getByRole('radio', { name: 'DeepSeek' }).check();
  await expect(field(page, 'API')).toHaveValue('chat');
  await button(page, 'Cancel').click();
  await expectAccessible(page);

  await button(page, 'Add LM Studio').click();
  await shows(page.getByRole('listitem', { name: 'lm-studio', exact: true }), /^Up /);
  await link(page.getByRole('list', { name: 'Upstreams' }), 'lm-studio').click();
  expect(await chat(sigil)).toBe('lm-studio');
  await button(page, 'Edit').click();
  await field(page, 'API').selectOption('Chat Completions');
  await button(page, 'Save').click();
  await expect(card(page, 'Setup')).toContainText('Chat Completions calls');
  expect(sigil.config).toContain('api: chat');
});

test('a hosted upstream stands in only if the owner says so, and each model shows where it can go', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const [laptop, vendor] = [await modelServer(), await modelServer('key')];
  await sigil.json('/_api/upstreams', { body: { name: 'laptop', url: laptop.url } });
  const question = field(page, 'Which model may stand in for your local ones?');
  const others = page.getByRole('row', { name: /^Any other name/ });
  await open('models/privacy');
  await button(page, 'Add upstream').click();
  await page.getByRole('dialog').getByRole('radio', { name: 'OpenAI' }).check();
  await field(page, 'URL').fill(vendor.url);
  await field(page, 'Key').fill('key');
  await expect(question).toHaveAttribute('placeholder', 'None');
  await button(page, 'Test and add').click();
  await expect(page.getByRole('row', { name: /^small/ })).toContainText(/Can leave.*openai \(hosted\)/s);
  await expect(others).toContainText('Stay on your machines');
  await expectAccessible(page);
  laptop.broken = true;
  expect([await chat(sigil), vendor.asked]).toEqual(['laptop', []]);

  await open('models/upstreams/openai');
  await button(page, 'Edit').click();
  await page.locator('select').and(question).selectOption('large');
  await button(page, 'Save').click();
  await expect(page.getByRole('dialog')).toBeHidden();
  expect([await chat(sigil), vendor.asked]).toEqual(['openai', ['large']]);
  await open('models/privacy');
  await expect(others).toContainText(/Can leave your machines.*openai \(hosted, as large\)/s);
});

test('a glob goes to a pool of its own, and both go with their last upstream', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  for (const name of ['first', 'second'])
    await sigil.json('/_api/upstreams', { body: { name, url: (await modelServer()).url, key: 'key' } });
  await open('models/pools');
  await button(page, 'New pool').click();
  await field(page, 'Name').fill('coding');
  await page.getByRole('checkbox', { name: 'second' }).check();
  await button(page, 'Make pool').click();
  await expect(card(page, 'coding')).toContainText('No route names it');
  await button(page, 'Add route').click();
  await field(page.getByRole('dialog'), 'Models').fill('code-*');
  await page.keyboard.press('Enter');
  await expect(card(page, 'coding')).toContainText('Takes code-*');
  expect([await chat(sigil, 'code-1'), await chat(sigil)]).toEqual(['second', 'first']);

  await open('models/upstreams/second');
  await button(page, 'Remove second').click();
  await expect(page.getByRole('dialog')).toContainText(
    /pool “coding”, left empty.*route for code-\* goes too.*key is deleted/,
  );
  await button(page, 'Remove').click();
  await expect(card(page, 'OpenAI clients')).toContainText(/first\s+answers\s*$/, inWords);
  expect(await sigil.json('/_api/secrets')).toMatchObject({ items: [{ name: 'UPSTREAM_FIRST' }] });
});

test.describe('with a quick breaker', () => {
  test.use({ settings: 'breaker: { consecutive_failures: 1, open_for: 5m }' });

  test('a failing upstream says why, and is moved with its key in one write, tested and held', async ({
    page,
    sigil,
    open,
    modelServer,
  }) => {
    const [gpu, spare, moved] = [
      await modelServer('old-key'),
      await modelServer(),
      await modelServer('new-key'),
    ];
    await sigil.json('/_api/upstreams', { body: { name: 'gpu', url: gpu.url, key: 'old-key' } });
    await sigil.json('/_api/upstreams', { body: { name: 'spare', url: spare.url } });
    await open('models');
    gpu.broken = true;
    expect(await chat(sigil)).toBe('spare');
    await expect(page.getByRole('listitem', { name: 'gpu' })).toContainText(/Cut off.*Probe in/s);
    await link(page, 'Open gpu').click();
    await expect(card(page, 'History')).toContainText('The breaker of the upstream gpu has opened');
    await expectAccessible(page);

    const writes: string[] = [];
    page.on('request', (request) => {
      if (/^(PUT|PATCH|DELETE)/.test(request.method())) writes.push(request.url());
    });
    await button(page, 'Edit').click();
    await field(page, 'URL').fill(moved.url);
    await expect(button(page, 'Save')).toBeDisabled();
    await field(page, 'New key').fill('new-key');
    await page.keyboard.press('Enter');
    await expect(page.getByRole('dialog')).toBeHidden();
    expect(writes).toEqual([`${sigil.url}/_api/upstreams/gpu`]);

    await button(page, 'Test gpu').click();
    await page.locator('select').and(field(page, 'Model to ask')).selectOption('small');
    await button(page, 'Ask the model').click();
    await expect(page.getByRole('dialog')).toContainText(/Passed:.*Passed:.*chat\/completions/s);
    await button(page, 'Close').click();
    expect([await chat(sigil), moved.asked]).toEqual(['gpu', ['small', 'any']]);

    await button(page, 'Hold open gpu').click();
    await expect(card(page, 'Health')).toContainText('Held open');
    expect(await chat(sigil)).toBe('spare');
  });
});

test('a wrong key shows as failing, and an edit is tested before it is saved', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const vendor = await modelServer('old-key');
  await sigil.json('/_api/upstreams', { body: { name: 'vendor', url: vendor.url, key: 'old-key' } });
  await chat(sigil);
  await open('models/upstreams/vendor');
  const [health, dialog] = [card(page, 'Health'), page.getByRole('dialog')];
  await shows(health, 'State Up');

  vendor.key = 'new-key';
  await button(page, 'Test vendor').click();
  await expect(dialog).toContainText('401');
  await button(dialog, 'Close').click();
  await shows(health, 'State Failing');
  await open('models');
  await shows(card(page, 'OpenAI clients'), 'vendor (failing) is asked');
  await link(page, 'Open vendor').click();

  await button(page, 'Edit').click();
  await expect(dialog).toContainText('401');
  await field(page, 'New key').fill('new-key');
  await button(dialog, 'Test').click();
  await expect(dialog).toContainText('Passed:');
  await expectAccessible(page);
  await shows(health, 'State Failing');
  await button(dialog, 'Save').click();
  await shows(health, 'State Not checked It takes calls. The next one shows whether it works.');
});

test('a key goes to another server only when the owner has agreed to that server', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const [gpu, mistyped, moved] = [await modelServer('k'), await modelServer(), await modelServer('k')];
  await sigil.json('/_api/upstreams', { body: { name: 'gpu', url: gpu.url, key: 'k' } });
  await open('models/upstreams/gpu');
  await button(page, 'Edit').click();
  const dialog = page.getByRole('dialog');
  const leave = dialog.getByRole('checkbox', { name: 'Send the present key to' });
  await expect(dialog).toContainText('Passed:');

  await field(page, 'URL').fill(mistyped.url);
  await leave.check();
  await field(page, 'URL').fill(moved.url);
  await field(page, 'URL').press('Enter');
  await expect(leave).not.toBeChecked();
  await expect(button(dialog, 'Test')).toBeDisabled();
  await expect(card(page, 'Setup')).toContainText(gpu.url);
  await expectAccessible(page);

  await leave.check();
  await button(dialog, 'Save').click();
  await expect(card(page, 'Setup')).toContainText(moved.url);
  expect(await chat(sigil)).toBe('gpu');
});

test('an edit undoes no change that was made elsewhere meanwhile', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const [before, after] = [await modelServer(), await modelServer('new-key')];
  await sigil.json('/_api/upstreams', { body: { name: 'gpu', url: before.url } });
  await open('models/upstreams/gpu');
  await button(page, 'Edit').click();
  await field(page, 'Key').fill('new-key');

  const set = { 'upstreams.gpu.url': after.url, 'upstreams.gpu.model': 'large', 'upstreams.gpu.api': 'chat' };
  await sigil.json('/_api/config', { method: 'PATCH', body: { set } });
  await expect(card(page, 'Setup')).toContainText(after.url);
  await button(page, 'Save').click();
  await expect(page.getByRole('dialog')).toBeHidden();
  expect([await chat(sigil), after.asked]).toEqual(['gpu', ['large']]);
  expect(sigil.config).toContain('chat');
});
