import { once } from 'node:events';
import fs from 'node:fs';
import fsp from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';

import { all, differs, each, told } from '../kit.js';

const read = (path) => fs.readFileSync(path, 'utf8');
const listing = () => fs.readdirSync('.', { recursive: true }).sort();

function tree() {
  fs.mkdirSync('a/b', { recursive: true });
  for (const path of ['top.txt', 'a/one.txt', 'a/b/two.txt']) fs.writeFileSync(path, path);
}

export default {
  writesAndReads() {
    fs.writeFileSync('f', 'é');
    fs.appendFileSync('f', Uint8Array.of(33));
    fs.writeFileSync(Buffer.from('f'), '3f', { encoding: 'hex', flag: 'a' });
    fs.writeFileSync('empty', '');
    return [fs.readFileSync('f'), read('f'), fs.readFileSync('f', { encoding: 'base64' }), read('empty')];
  },
  aWriteByPathMeetsAnOpenFile() {
    const fds = ['replaced', 'appended', 'copied'].map((path) => fs.openSync(path, 'w'));
    fs.writeFileSync('replaced', 'whole');
    fs.writeSync(fds[1], 'head ');
    const seen = [read('appended'), fs.statSync('appended').size, fs.existsSync('copied')];
    fs.appendFileSync('appended', 'row', { flag: undefined });
    fs.copyFileSync('appended', 'copied');
    fs.writeSync(fds[0], 'W');
    fds.forEach((fd) => fs.closeSync(fd));
    return [seen, listing().map(read)];
  },
  descriptorsOfOneFileShareIt() {
    fs.writeFileSync('f', 'abc');
    const fds = [fs.openSync('f', 'r+'), fs.openSync('./f', 'r+')];
    fds.forEach((fd, place) => fs.writeSync(fd, '-', place));
    fds.forEach((fd) => fs.closeSync(fd));
    return read('f');
  },
  aDescriptorFollowsItsFile() {
    fs.mkdirSync('a');
    for (const path of ['f', 'draft', 'a/log', 'gone']) fs.writeFileSync(path, `old ${path}`);
    const [reader, writer, log, gone] = [['f'], ['draft', 'w'], ['a/log', 'a'], ['gone', 'r+']].map((it) =>
      fs.openSync(...it),
    );
    fs.writeSync(writer, 'new');
    fs.renameSync('draft', 'f');
    fs.renameSync('a', 'b');
    fs.unlinkSync('gone');
    for (const fd of [writer, log, gone]) fs.writeSync(fd, '!');
    const kept = [reader, gone].map((fd) => fs.readFileSync(fd, 'utf8'));
    for (const fd of [reader, writer, log, gone]) fs.closeSync(fd);
    return [kept, listing(), read('f'), read('b/log')];
  },
  async aLockFileExcludes() {
    const fd = fs.openSync('lock', 'wx');
    const [listed, second] = [listing(), await all(() => fs.openSync('lock', 'wx'))];
    fs.unlinkSync('lock');
    fs.closeSync(fd);
    return [listed, second, listing()];
  },
  readsMoreThanOnePart() {
    const data = Buffer.alloc(9 << 20, 'abcdefg');
    fs.writeFileSync('f', data);
    const room = Buffer.alloc(data.length + 1);
    return [fs.readFileSync('f').equals(data), fs.readSync(fs.openSync('f'), room), room.indexOf(data)];
  },
  errorsAreNodes: () =>
    each(
      [
        () => read('none'),
        () => fs.statSync('none'),
        () => fs.readdirSync('none'),
        () => fs.renameSync('none', 'to'),
        () => fs.openSync('none/f', 'w'),
        () => fs.mkdirSync('.'),
      ],
      (step) => {
        try {
          return step();
        } catch (error) {
          return [error.message, error.errno, error.code, error.syscall, error.path, error.dest];
        }
      },
    ),
  refuses() {
    tree();
    return all(
      () => read('a'),
      () => read('top.txt/x'),
      () => read({}),
      () => read('a\0'),
      () => fs.writeFileSync('f', {}),
      () => fs.writeFileSync('top.txt', '', { flag: 'wx' }),
      () => fs.rmdirSync('a'),
      () => fs.rmSync('a'),
      () => fs.rmSync('none'),
      () => fs.rmSync('none', { force: true }),
      () => fs.openSync('top.txt', 'q'),
      () => fs.copyFileSync('top.txt', 'a/one.txt', fs.constants.COPYFILE_EXCL),
      () => fs.closeSync(9999),
      () => fs.writeSync(fs.openSync('top.txt'), 'x'),
      () => fs.openSync('a', 'w'),
      () => fs.openSync('top.txt', 'ax'),
      () => fs.cpSync('a', 'c'),
      () => fs.cpSync('a', 'a/b/c', { recursive: true }),
      () => fs.readFile('top.txt'),
      () => read(new URL('http://example.com/')),
      () => fsp.readFile('top.txt', { signal: AbortSignal.abort() }),
    );
  },
  stats() {
    tree();
    const [file, folder] = [fs.statSync('top.txt'), fs.lstatSync('a')];
    return [
      file.size,
      file.isFile(),
      file.isDirectory(),
      folder.isDirectory(),
      folder.isSymbolicLink(),
      file instanceof fs.Stats,
      file.mtime.getTime() === Math.round(file.mtimeMs),
      file.mode & fs.constants.S_IFMT,
      fs.statSync('top.txt', { bigint: true }).size,
      fs.statSync('none', { throwIfNoEntry: false }),
      fs.existsSync('a'),
      fs.existsSync('none'),
      fs.existsSync(),
      fs.realpathSync('a/b').endsWith('b'),
    ];
  },
  async lists() {
    tree();
    const names = [];
    for await (const entry of await fsp.opendir('a')) names.push(entry.name);
    const entries = fs.readdirSync('a', { withFileTypes: true, recursive: true });
    return [
      fs.readdirSync('.'),
      listing(),
      names.sort(),
      entries.map((it) => [it.parentPath, it.name, it.isFile()]).sort(),
    ];
  },
  async movesCopiesAndRemoves() {
    tree();
    await fsp.cp('a', 'deep/c', { recursive: true, filter: (path) => !path.endsWith('one.txt') });
    await fsp.copyFile('top.txt', 'copy.txt');
    await fsp.rename('top.txt', 'moved.txt');
    await fsp.truncate('moved.txt', 3);
    await fsp.rm('a', { recursive: true });
    const temporary = await fsp.mkdtemp('t-');
    await fsp.rmdir(temporary);
    return [listing(), read('moved.txt'), read('deep/c/b/two.txt'), temporary.length];
  },
  callsBack: () =>
    all(
      () => told((done) => fs.writeFile('f', 'text', done)),
      () => told((done) => fs.readFile('f', 'utf8', done)),
      () => told((done) => fs.readFile('none', done)),
      () => told((done) => fs.access('f', done)),
      () => told((done) => fs.read(fs.openSync('f'), Buffer.alloc(3), 1, 2, 2, done)),
      () => told((done) => fs.write(fs.openSync('f', 'a'), 'more', done)),
      () => promisify(fs.read)(fs.openSync('f'), Buffer.alloc(2), 0, 2, null),
      () => promisify(fs.exists)('f'),
    ),
  descriptors: () =>
    each(['w', 'w+', 'r+', 'a', 'a+'], (flags) => {
      fs.writeFileSync('f', '0123456789');
      const fd = fs.openSync('f', flags);
      const counts = [
        fs.writeSync(fd, 'ab'),
        fs.writeSync(fd, Buffer.from('xyz'), 1, 2, 5),
        fs.writevSync(fd, [Buffer.from('c')]),
      ];
      const room = Buffer.alloc(4);
      if (flags.endsWith('+')) counts.push(fs.readSync(fd, room, { position: 1 }));
      counts.push(fs.fstatSync(fd).size);
      fs.ftruncateSync(fd, 6);
      fs.ftruncateSync(fd, 8);
      fs.closeSync(fd);
      return [counts, room, read('f')];
    }),
  async handles() {
    const out = await fsp.open('f', 'w');
    const written = await out.write('one\n');
    await out.writeFile('two\n');
    await out.close();
    const file = await fsp.open('f');
    const first = await file.read(Buffer.alloc(2), 0, 2);
    const rest = await file.readFile('utf8');
    await file.close();
    const lines = [];
    for await (const line of (await fsp.open('f')).readLines()) lines.push(line);
    return [written.bytesWritten, first.buffer, rest, file.fd, lines, await all(() => file.stat())];
  },
  async writesPieces() {
    await fsp.writeFile('f', ['a', Buffer.from('b')]);
    await fsp.appendFile('f', Readable.from(['c', 'd']));
    await fsp.writeFile('g', new Response('web').body);
    return [read('f'), read('g')];
  },
  async streams() {
    const events = [];
    const out = fs.createWriteStream('f');
    for (const name of ['open', 'ready', 'finish', 'close']) out.on(name, () => events.push(name));
    out.write('é'.repeat(50_000));
    await once(out.end('end'), 'close');
    await pipeline(fs.createReadStream('f'), fs.createWriteStream('g'));
    await pipeline(Readable.from(['+']), fs.createWriteStream('g', { flags: 'a' }));
    const sizes = await fs
      .createReadStream('g')
      .map((chunk) => chunk.length)
      .toArray();
    const range = await text(fs.createReadStream('g', { start: 100_000, end: 100_001 }));
    const decoded = await fs.createReadStream('f', { encoding: 'utf8', highWaterMark: 999 }).toArray();
    return [
      events,
      out.bytesWritten,
      out instanceof fs.WriteStream,
      sizes,
      range,
      decoded.join('') === read('f'),
    ];
  },
  streamsFail: () =>
    all(
      () => text(fs.createReadStream('none')),
      () => pipeline(Readable.from(['a']), fs.createWriteStream('none/f')),
    ),
  async readsLines() {
    fs.writeFileSync('f', `${'row\r\n'.repeat(30_000)}\nlast`);
    const counts = {};
    for await (const line of createInterface({ input: fs.createReadStream('f'), crlfDelay: Infinity })) {
      counts[line] = (counts[line] ?? 0) + 1;
    }
    return counts;
  },
  newFileAppearsAtClose: differs('A file is made whole or not at all.', 'false', () => {
    fs.openSync('f', 'w');
    return listing().includes('f');
  }),
  changesNoMode: differs('It is refused.', 'ERR_NOT_SUPPORTED', () => fs.chmodSync('.', 0o700)),
};
