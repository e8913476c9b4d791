import { Document, Packer, Paragraph, TextRun } from 'docx';

const doc = new Document({
  sections: [
    {
      children: [
        new Paragraph({ children: [new TextRun('Hello'), new TextRun({ text: 'World', bold: true })] }),
      ],
    },
  ],
});
const buffer = await Packer.toBuffer(doc);
return { magic: buffer.subarray(0, 2).toString(), hasDocument: buffer.includes('word/document.xml') };
