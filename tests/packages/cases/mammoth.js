import JSZip from 'jszip';
import mammoth from 'mammoth';

const zip = new JSZip();
zip.file(
  'word/document.xml',
  '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>' +
    '<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>Minutes</w:t></w:r></w:p></w:body></w:document>',
);
const buffer = await zip.generateAsync({ type: 'nodebuffer' });
const html = await mammoth.convertToHtml({ buffer });
const text = await mammoth.extractRawText({ buffer });
return { html: html.value, text: text.value };
