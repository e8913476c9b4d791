import tar from 'tar-stream';
import zlib from 'node:zlib';

const pack = tar.pack();
pack.entry({ name: 'my-test.txt' }, 'Hello World!');
pack.finalize();
const extract = pack.pipe(zlib.createGzip()).pipe(zlib.createGunzip()).pipe(tar.extract());
const files = {};
for await (const entry of extract) {
  const chunks = [];
  for await (const chunk of entry) chunks.push(chunk);
  files[entry.header.name] = Buffer.concat(chunks).toString();
}
return files;
