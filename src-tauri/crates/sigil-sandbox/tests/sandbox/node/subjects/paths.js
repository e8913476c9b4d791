import net from 'node:net';
import path from 'node:path';
import punycode from 'node:punycode';
import querystring from 'node:querystring';
import url from 'node:url';

import { all, each } from '../kit.js';

const METHODS = ['basename', 'dirname', 'extname', 'isAbsolute', 'normalize', 'parse'];
const apply = (flavour, paths) => each(paths, (text) => each(METHODS, (method) => flavour[method](text)));

export default {
  posix: () => apply(path.posix, ['', '/', 'a', '/a/b.tar.gz', './a//../.b/', '../..', 'a\\b']),
  win32: () => apply(path.win32, ['a', 'C:\\a\\b.txt', 'C:/a/../b', 'a/b\\c.d', '\\a', '\\\\host\\share\\a']),
  resolvesOnWindows: () => [
    each(['b', '..\\..\\..', '\\b', 'c:b/', 'D:\\b\\..\\c', '\\\\host\\share\\a', ''], (to) =>
      path.win32.resolve('C:\\a\\x', to).toLowerCase(),
    ),
    each(['C:\\a\\x', 'c:/A/X/y', 'C:\\a\\xy', 'C:\\', 'D:\\a'], (to) => path.win32.relative('C:\\a\\x', to)),
  ],
  combines: () =>
    all(
      () => path.posix.join('a', '', '../b', 'c/'),
      () => path.posix.join(),
      () => path.join('a', 1),
      () => path.dirname(),
      () => path.posix.resolve('/a', 'b', '/c', '../d'),
      () => path.posix.relative('/a/b', '/a/c/d'),
      () => path.resolve() === process.cwd(),
      () => path.posix.format({ dir: 'a', name: 'b', ext: 'c' }),
      () => path.basename('a.txt', '.txt'),
      () => ['a.b'].map(path.extname),
      () => path.win32.join('C:\\a', '..', 'b/c'),
    ),
  legacyUrls: () =>
    each(
      [
        'https://ann:x@Example.com:8080/a b?q=1&q=2#h',
        '/only/path?x',
        'mailto:a@b.c',
        'http://[::1]/',
        'http://bücher.example',
      ],
      (text) => [
        Object.entries(url.parse(text, true)).sort(([one], [other]) => (one < other ? -1 : 1)),
        url.format(url.parse(text)),
        url.resolve(text, '../other'),
      ],
    ),
  urls: () =>
    all(
      () => url.format({ protocol: 'https', host: 'a.b', pathname: 'c', query: { d: [1, 'é'] } }),
      () => url.URL === URL,
      () => url.format(new URL('http://u:p@a.b/?c#d'), { auth: false, fragment: false }),
      () => url.fileURLToPath('file:///a%20b/c'),
      () => url.pathToFileURL('/a b/#c%').href,
      () => url.fileURLToPath('http://a/'),
      () => url.domainToASCII('Bücher.example'),
      () => url.domainToUnicode('xn--bcher-kva.example'),
      () => url.urlToHttpOptions(new URL('http://u:p@a.b:1/c?d')).auth,
      () => import.meta.url.startsWith('file:///'),
    ),
  queries: () => [
    querystring.parse('a=1&a=2&b=%C3%A9+x&c&d=%zz'),
    querystring.stringify({ a: [1, 2], b: 'é x', c: null }),
    punycode.toASCII('mañana.com'),
  ],
  addresses: () =>
    each(
      ['1.2.3.4', '1.2.3.256', '01.2.3.4', '::1', '::ffff:1.2.3.4', 'fe80::1%eth0', '1::2::3', 'a'],
      net.isIP,
    ),
};
