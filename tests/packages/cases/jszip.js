import JSZip from 'jszip';

const zip = new JSZip();
zip.file('hello.txt', 'Hello World\n'.repeat(500));
zip.folder('data').file('list.json', JSON.stringify([1, 2, 3]));
const copy = await JSZip.loadAsync(await zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' }));
return { names: Object.keys(copy.files), length: (await copy.file('hello.txt').async('string')).length };
