import { PDFDocument, StandardFonts, rgb } from 'pdf-lib';

const pdf = await PDFDocument.create();
const font = await pdf.embedFont(StandardFonts.TimesRoman);
const page = pdf.addPage();
page.drawText('Creating PDFs in JavaScript', { x: 50, y: 700, size: 30, font, color: rgb(0, 0.53, 0.71) });
pdf.setTitle('Demo');
const copy = await PDFDocument.load(await pdf.save());
return { pages: copy.getPageCount(), title: copy.getTitle(), width: font.widthOfTextAtSize('Hello', 12) };
