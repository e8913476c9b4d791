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
  type Sigil,
} from './support';

const numbers = (count: number) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count}) SELECT i FROM n`;

const firstRow = (page: Page) => page.locator('tbody tr').first().getByRole('cell');

async function rowsOf(sigil: Sigil, sql: string) {
  const body = { agent: 'owner', database: 'DB', sql };
  return (await sigil.json<{ rows: unknown[][] }>('/_api/databases/query', { body })).rows;
}

async function run(page: Page, sql: string) {
  await editor(page, 'SQL').fill(sql);
  await button(page, 'Run').click();
}

test('the example expenses makes a database, whose rows arrive as they are written', async ({
  page,
  sigil,
  open,
}) => {
  await open('capabilities/databases');
  await shows(page.getByRole('main'), 'No databases yet');
  await link(page, 'See the examples').click();
  await button(page, 'Deploy expenses').click();
  await link(page, 'Try owner--expenses').click();
  await link(page, 'Source').click();
  await link(card(page, 'About'), 'owner/DB').click();
  await shows(page.getByRole('main'), 'There is no database owner/DB');

  await sigil.json('/run/expenses', { body: { amount: 0.1, category: 'food' } });
  await shows(card(page, 'Table'), /expenses · 1 row.*food 10 NULL/);
  const answer = await sigil.json('/run/expenses', { body: { amount: 0.2, category: 'food', note: 'Tea' } });
  expect(answer).toEqual({ totals: [{ category: 'food', total: 0.3 }] });
  await shows(card(page, 'Table'), /2 rows.*food 20 Tea/);
});

test('tables are browsed, whatever their names and values', async ({ page, sigil, open }) => {
  await sigil.fillDatabase(
    'owner',
    `CREATE TABLE "a ""quoted""; name" ("it's ""odd""", big, word, long, bytes, "nothing");
     INSERT INTO "a ""quoted""; name" VALUES
       (1.5, 9007199254740993, 'text:1:x', printf('%.5000c', 'x'), x'00ff10', NULL);
     CREATE TABLE empty (id INTEGER PRIMARY KEY AUTOINCREMENT);
     CREATE INDEX by_id ON empty (id);
     CREATE TABLE many AS ${numbers(120)};
     CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n`,
  );
  await open('capabilities/databases');
  await shows(card(page, 'Tables'), /^Tables a "quoted"; name empty endless View many$/);
  await expect(page.getByRole('columnheader').first()).toHaveText('it\'s "odd"');
  await expect(firstRow(page)).toHaveText([
    '1.5',
    '9007199254740993',
    'text:1:x',
    `${'x'.repeat(40)}…`,
    'Blob, 3 B',
    'NULL',
  ]);
  await expectAccessible(page);

  await button(page, 'Blob, 3 B').click();
  await shows(dialog(page), '00 ff 10');
  await expectAccessible(page);
  await button(dialog(page), 'Done').click();
  await button(page, `${'x'.repeat(40)}…`).click();
  await shows(dialog(page), 'Text of 4.9 KB. Only its start is shown.');
  await button(dialog(page), 'Done').click();

  await page.getByRole('radio', { name: 'many' }).check();
  await button(page, 'Next page').click();
  await expect(firstRow(page)).toHaveText(['51']);
  await button(page, 'Next page').click();
  await shows(card(page, 'Table'), /120 rows.*Rows 101 to 120/);
  await expect(button(page, 'Next page')).toBeDisabled();

  await page.getByRole('radio', { name: 'endless' }).check();
  await shows(card(page, 'View'), 'Rows 1 to 50');
  await page.getByRole('radio', { name: 'empty' }).check();
  await shows(card(page, 'Table'), 'id No rows');
  await field(page, 'Definition').check();
  await expect(editor(page, 'SQL of the table')).toContainText('CREATE INDEX by_id ON empty (id);');
});

test('a query shows its rows or its error, and what was typed stays with its database', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.fillDatabase('owner', 'SELECT 1');
  await open('capabilities/databases');
  await shows(page.getByRole('main'), 'This database has no tables');
  await field(page, 'Query').check();
  await run(page, numbers(1500));
  await shows(card(page, 'Result'), /More than 1,000 rows.*Only the first 1,000 were read/);
  await button(page, 'Next page').click();
  await expect(firstRow(page)).toHaveText(['51']);
  await expectAccessible(page);

  await run(page, "SELECT 1 AS a, 'two' AS a");
  await expect(firstRow(page)).toHaveText(['1', 'two']);
  await run(page, 'SELECT 1 WHERE 0');
  await shows(card(page, 'Result'), 'No rows');
  await run(page, 'SELECT * FROM absent');
  await shows(card(page, 'Result'), 'no such table: absent');
  await expectAccessible(page);

  await sigil.addAgent('ada');
  await sigil.fillDatabase('ada', 'SELECT 1');
  await expect(field(page, 'Database').getByRole('option')).toHaveText(['ada/DB', 'owner/DB']);
  await link(page, 'Overview').click();
  await open('capabilities/databases');
  await expect(editor(page, 'SQL')).toHaveText('SELECT * FROM absent');
  await field(page, 'Database').selectOption('ada/DB');
  await expect(button(page, 'Run')).toBeDisabled();
});

test('SQL that writes asks first, and runs once however often it is pressed', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.fillDatabase('owner', 'CREATE TABLE t (a)');
  await open('capabilities/databases');
  await field(page, 'Query').check();
  await run(page, 'INSERT INTO t VALUES (1), (2)');
  await shows(dialog(page), 'Change owner/DB?');
  await expectAccessible(page);
  await button(dialog(page), 'Cancel').click();
  expect(await rowsOf(sigil, 'SELECT count(*) FROM t')).toEqual([[0]]);

  let release = () => {};
  const held = new Promise<void>((done) => (release = done));
  let writes = 0;
  await page.route('**/_api/databases/query', async (route) => {
    if ((route.request().postDataJSON() as { write?: boolean }).write) {
      writes++;
      await held;
    }
    await route.continue();
  });
  await button(page, 'Run').dblclick();
  await button(dialog(page), 'Run and change').dblclick();
  await button(page, 'Run').click();
  await page.keyboard.press('Control+Enter');
  release();
  await shows(card(page, 'Result'), 'It changed 2 rows.');
  await expect(dialog(page)).toBeHidden();
  expect([writes, await rowsOf(sigil, 'SELECT count(*) FROM t')]).toEqual([1, [[2]]]);
});

test('a database is counted in the data, and deleted after a yes', async ({ page, sigil, open }) => {
  await sigil.addAgent('ada');
  await sigil.fillDatabase('ada', 'CREATE TABLE hers (a)');
  await sigil.fillDatabase('owner', 'CREATE TABLE mine (a)');
  await open('settings/general');
  await shows(page.getByRole('main'), '2 databases');

  await open('capabilities/databases');
  await button(page, 'Delete this database').click();
  await button(dialog(page), 'Cancel').click();
  await shows(card(page, 'Tables'), 'hers');
  await button(page, 'Delete this database').click();
  await shows(dialog(page), 'Delete the database ada/DB?');
  await button(dialog(page), 'Delete').click();
  await shows(card(page, 'Tables'), 'mine');
  expect(await sigil.json('/_api/databases')).toMatchObject({ items: [{ agent: 'owner' }] });
});
