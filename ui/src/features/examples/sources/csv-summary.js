import { readdir, readFile } from 'node:fs/promises';

/** @param {{ file?: string }} input */
export default async function execute(input) {
  // A relative path starts from the first of its folders.
  if (!input.file) {
    const names = await readdir('.');
    return { files: names.filter((name) => /\.csv$/i.test(name)) };
  }
  const text = await readFile(input.file, 'utf8');

  // A cell in quotes may hold commas, line breaks and doubled quotes.
  const lines = text.trim().match(/(?:"[^"]*"|[^"\r\n])+/g) ?? [];
  const [names = [], ...rows] = lines.map((line) =>
    [...`${line},`.matchAll(/((?:"[^"]*"|[^",])*),/g)].map(
      ([, cell = '']) =>
        cell.replace(/^"|"$/g, '').replaceAll('""', '"').trim(),
    ),
  );

  const columns = names.map((name, index) => {
    const cells = rows.map((row) => row[index]).filter(Boolean);
    const sum = cells.reduce((sum, cell) => sum + Number(cell), 0);
    return cells.length > 0 && Number.isFinite(sum)
      ? { name, sum, mean: sum / cells.length }
      : { name, distinct: new Set(cells).size };
  });
  return { rows: rows.length, columns };
}
