import PDFDocument from 'pdfkit';

const doc = new PDFDocument();
const chunks = [];
doc.on('data', (chunk) => chunks.push(chunk));
const ended = new Promise((resolve) => doc.on('end', resolve));
doc.fontSize(25).text('Some text with the standard font', 100, 100);
doc.end();
await ended;
const pdf = Buffer.concat(chunks).toString('latin1');
return { head: pdf.slice(0, 8), hasFont: pdf.includes('Helvetica') };
