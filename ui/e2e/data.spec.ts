import { button, card, expect, expectAccessible, field, test } from './support';
import { seeThrough } from './support/parking';

test('an export is imported over later work, Cancel is off meanwhile, and the page stays signed in', async ({
  page,
  sigil,
  open,
}) => {
  // Only now is its port a fixed one, which the import's restart keeps.
  await sigil.stop();
  await sigil.start();
  await sigil.deploy({ name: 'early', execute: 'return 1' });
  await open('settings/general');
  const [data, dialog] = [card(page, 'Your data'), page.getByRole('dialog')];

  await button(data, 'Export').click();
  await field(dialog, 'Passphrase').fill('correct horse');
  await field(dialog, 'The same again').fill('correct house');
  await button(dialog, 'Export').click();
  await expect(dialog.getByRole('alert')).toContainText('differ');
  await field(dialog, 'The same again').fill('correct horse');
  await seeThrough(page, 'Export', '**/_api/data/export');
  await expect(dialog).toContainText('holds 1 capability');
  await button(dialog, 'Done').click();

  await sigil.deploy({ name: 'late', execute: 'return 2' });
  await button(data, 'Import').click();
  await expect(field(dialog, 'File')).toHaveValue(/sigil-.*\.tar\.age$/);
  await field(dialog, 'Passphrase').fill('wrong horse');
  await button(dialog, 'Continue').click();
  await expect(dialog.getByRole('alert')).toContainText('the passphrase does not open it');
  await field(dialog, 'Passphrase').fill('correct horse');
  await button(dialog, 'Continue').click();
  await expect(dialog.getByRole('alert')).toContainText('This replaces what is here: 2 capabilities');
  await expectAccessible(page);

  await seeThrough(page, 'Replace', '**/_api/data/import');
  await expect(data).toContainText('Imported.');
  await expect(data).toContainText('before-import');
  expect([await sigil.run('early'), await sigil.run('late')]).toEqual([200, 404]);
});
