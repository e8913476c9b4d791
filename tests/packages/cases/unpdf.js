import { extractText, getDocumentProxy } from 'unpdf';

const content = 'BT /F1 18 Tf 50 700 Td (Quarterly report) Tj ET';
const source = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources <</Font <</F1 5 0 R>>>>>> endobj
4 0 obj <</Length ${content.length}>> stream
${content}
endstream endobj
5 0 obj <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> endobj
trailer <</Root 1 0 R>>
%%EOF`;
const pdf = await getDocumentProxy(new Uint8Array(Buffer.from(source)));
const { totalPages, text } = await extractText(pdf, { mergePages: true });
return { totalPages, text };
