import { parse } from 'csv-parse';
import { parse as parseSync } from 'csv-parse/sync';

const text = 'city,population\n"Zürich",421878\nOslo,709037\n';
const streamed = [];
for await (const record of parse(text, { columns: true })) streamed.push(record);
return { streamed, records: parseSync(text, { columns: true, cast: true }) };
