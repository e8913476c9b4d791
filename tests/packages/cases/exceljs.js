import ExcelJS from 'exceljs';

const workbook = new ExcelJS.Workbook();
const sheet = workbook.addWorksheet('Sales');
sheet.columns = [
  { header: 'Product', key: 'product', width: 20 },
  { header: 'Total', key: 'total' },
];
for (let i = 1; i <= 100; i++) sheet.addRow({ product: `P${i}`, total: i * 10 });
sheet.getRow(1).font = { bold: true };
const buffer = await workbook.xlsx.writeBuffer();

const copy = new ExcelJS.Workbook();
await copy.xlsx.load(buffer);
const read = copy.getWorksheet('Sales');
return { rows: read.rowCount, last: read.getRow(101).values, bold: read.getCell('A1').font.bold };
