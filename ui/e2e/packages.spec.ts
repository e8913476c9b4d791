import type { Page } from '@playwright/test';
import {
  button,
  card,
  dialog,
  editor,
  expect,
  expectAccessible,
  field,
  link,
  shows,
  test,
  told,
} from './support';

const IMPORTING = 'import answer from "answer";\nreturn answer;';

const progress = (page: Page, name: string) => page.getByRole('status', { name: `Deploy of ${name}` });
const markedLine = (page: Page) => page.locator('.cm-line:has(.cm-lintRange-error)');

test('the editor says what code can use', async ({ page, open }) => {
  await open('capabilities/new');
  await button(page, 'What code can use').click();
  await expect(dialog(page).getByRole('heading', { name: 'Node.js' })).toBeInViewport();
  await shows(dialog(page), /npm:yaml@2.*D1:DB.*node:fs/);
  await expectAccessible(page);
  await button(dialog(page), 'Done').click();
  await expect(button(page, 'What code can use')).toBeFocused();
});

test('a package that is missing, or a registry that is away, is marked at the import', async ({
  page,
  npm,
  open,
}) => {
  await open('capabilities/new');
  await editor(page, 'Code').fill(`// First\n${IMPORTING}`);
  await button(page, 'Deploy').click();
  await shows(page.getByRole('alert'), /Not deployed.*answer/);
  await expect(markedLine(page)).toHaveText('import answer from "answer";');

  npm.close();
  await editor(page, 'Code').fill('const other = require("other");\nreturn other;');
  await expect(markedLine(page)).toHaveCount(0);
  await button(page, 'Deploy').click();
  await expect(markedLine(page)).toHaveText('const other = require("other");');
});

test('the editor shows its deploy’s progress, and keeps what is typed meanwhile', async ({
  page,
  sigil,
  npm,
  open,
}) => {
  npm.publish('answer', '1.0.0', 'export default 42');
  const release = npm.holdDownloads();
  await open('capabilities/new');
  await field(page, 'Name').fill('slow');
  await editor(page, 'Code').fill(IMPORTING);
  await button(page, 'Deploy').click();
  await shows(progress(page, 'owner--slow'), 'Downloading packages: 0 of 1');
  await expectAccessible(page);

  await field(page, 'Description').fill('Typed meanwhile');
  release();
  await told(page, 'Deployed owner--slow, version 1, with answer@1.0.0.');
  await expect(progress(page, 'owner--slow')).toBeHidden();
  expect(await sigil.json('/run/slow')).toBe(42);

  await button(page, 'Deploy').click();
  await shows(card(page, 'About'), /Typed meanwhile.*Packages answer@1\.0\.0/);
});

test('a deploy that the owner has walked away from tells of its failure, and keeps it', async ({
  page,
  npm,
  open,
}) => {
  npm.publish('answer', '1.0.0', 'export default 42');
  npm.holdDownloads();
  await open('capabilities/new');
  await editor(page, 'Code').fill(IMPORTING);
  await button(page, 'Deploy').click();
  await shows(progress(page, 'owner--'), 'Downloading packages');
  await link(page, 'Overview').click();
  await expect(link(page, 'Capabilities 1 being deployed')).toBeVisible();

  npm.close();
  await told(page, 'was not deployed');
  await open('capabilities/new');
  await shows(page.getByRole('alert'), 'Not deployed.');
  await expect(editor(page, 'Code')).toContainText('return answer;');
});

test('an agent’s deploy shows while it waits for its packages', async ({ page, sigil, npm, open }) => {
  npm.publish('answer', '1.0.0', 'export default 42');
  const release = npm.holdDownloads();
  const token = await sigil.addAgent('ada');
  await open();
  const deploying = sigil.json('/_api/deploy', { token, body: { name: 'slow', execute: IMPORTING } });
  await link(page, 'Capabilities 1 being deployed').click();
  await shows(progress(page, 'ada--slow'), 'Deploying ada--slow Downloading packages: 0 of 1');
  await expectAccessible(page);

  release();
  await deploying;
  await expect(progress(page, 'ada--slow')).toBeHidden();
  await shows(page.getByRole('grid'), 'ada--slow');

  npm.publish('other', '1.0.0', 'export default 43');
  const releaseNext = npm.holdDownloads();
  await link(page, 'ada--slow').click();
  const next = sigil.deploy({ agent: 'ada', name: 'slow', execute: 'return require("other")' });
  await shows(progress(page, 'ada--slow'), 'Downloading packages');
  releaseNext();
  await next;
  await shows(card(page, 'About'), 'Packages other@1.0.0');
});

test('a request for a readable secret shows that only the packages have changed', async ({
  page,
  sigil,
  npm,
  open,
}) => {
  const deploy = (execute: string) =>
    sigil.deploy({ agent: 'ada', name: 'reader', bindings: ['SECRET:KEY'], execute });
  await sigil.addAgent('ada');
  npm.publish('answer', '1.0.0', 'export default 42');
  await deploy(IMPORTING);
  await open('grants');
  await field(page, 'Value of KEY').fill('four');
  await button(page, 'Approve').click();
  await shows(card(page, 'Granted'), 'Approved code only');

  // A version without the import forgets its lock, so the same source then gets the latest package.
  npm.publish('answer', '1.1.0', 'export default 43');
  await deploy('return 0');
  await deploy(IMPORTING);
  await shows(
    card(page, 'Requests'),
    /from version 1 to 3 The source is the same, but its packages have changed.*− answer@1\.0\.0 1 \+ answer@1\.1\.0/,
  );
  await expectAccessible(page);
  await link(page, 'Read its code').click();
  await shows(card(page, 'Version 3'), 'This one imports answer@1.1.0.');
});

test('the example yaml-to-json is deployed with its package, and answers', async ({ page, npm, open }) => {
  npm.publishInstalled('yaml');
  await open('capabilities/examples');
  await button(page, 'Deploy yaml-to-json').click();
  await link(page, 'Try owner--yaml-to-json').click();
  await button(page, 'Send').click();
  await shows(card(page, 'Answer'), '"languages": [ "Rust", "TypeScript" ]');
});
