import AdmZip from 'adm-zip';

const zip = new AdmZip();
zip.addFile('notes/test.txt', Buffer.from('inner content of the file', 'utf8'));
const copy = new AdmZip(zip.toBuffer());
return { names: copy.getEntries().map((entry) => entry.entryName), text: copy.readAsText('notes/test.txt') };
