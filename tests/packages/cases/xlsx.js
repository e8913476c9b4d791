import * as XLSX from 'xlsx';

const rows = Array.from({ length: 200 }, (_, i) => ({ id: i, name: `Item ${i}`, price: i * 1.5 }));
const workbook = XLSX.utils.book_new();
XLSX.utils.book_append_sheet(workbook, XLSX.utils.json_to_sheet(rows), 'Items');
const buffer = XLSX.write(workbook, { type: 'buffer', bookType: 'xlsx' });
const read = XLSX.read(buffer, { type: 'buffer' });
const back = XLSX.utils.sheet_to_json(read.Sheets[read.SheetNames[0]]);
return { sheets: read.SheetNames, count: back.length, last: back.at(-1) };
