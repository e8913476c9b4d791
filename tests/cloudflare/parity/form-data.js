import { after, differs, each, streamOf, utf8 } from './kit/index.js';

async function entries(form) {
  const all = [];
  for (const [name, value] of form) {
    all.push([name, value instanceof File ? [value.name, value.type, await value.bytes()] : value]);
  }
  return all;
}

const formOf = (...fields) => after(new FormData(), (form) => fields.forEach((it) => form.append(...it)));

const parse = async (body, type = 'multipart/form-data; boundary=B') =>
  entries(await new Response(body, { headers: { 'content-type': type } }).formData());

const part = (head, body = 'v') => `--B\r\n${head}\r\n\r\n${body}\r\n--B--\r\n`;
const named = (rest, body) => part(`Content-Disposition: form-data; ${rest}`, body);

async function wire(form) {
  const response = new Response(form);
  const [type, boundary] = response.headers.get('content-type').split('boundary=');
  return [type, /^[0-9a-f]{32}$/.test(boundary), (await response.text()).replaceAll(boundary, 'B')];
}

export default {
  changes: () =>
    entries(
      after(formOf(['a', 1], ['b', 2], ['a', 3], ['c', null]), (form) => {
        form.set('a', 4);
        form.set('d', {});
        form.delete('b');
      }),
    ),
  reading: () => {
    const form = formOf(['a', 1], ['a', 2], [5, undefined]);
    const seen = [];
    form.forEach((value, name, owner) => seen.push([value, name, owner === form]));
    return [
      form.get('a'),
      form.get('z'),
      form.getAll('a'),
      form.has(5),
      [...form.keys()],
      [...form.values()],
      seen,
    ];
  },
  changedWhileRead: () => {
    const form = formOf(['a', 1], ['b', 2], ['c', 3]);
    return Array.from(form.keys(), (name) => after(name, () => form.delete(name)));
  },
  files: () =>
    each(
      [
        [new Blob(['x'], { type: 'a/b' })],
        [new Blob(['x']), 'given'],
        [new File(['x'], 'own')],
        [new File(['x'], 'own', { type: 'a/b' }), 'given'],
        ['text', 'given'],
        [utf8('x')],
      ],
      (args) => entries(formOf(['field', ...args])),
    ),
  sameFile: () => {
    const file = new File([], 'a', { lastModified: 5 });
    const form = formOf(['a', file], ['b', file, 'other']);
    return [form.get('a') === file, form.get('b') === file];
  },
  tooFewArguments: () => each(['append', 'set'], (method) => new FormData()[method]('a')),
  written: () =>
    wire(formOf(['a', 'é'], ['f', new File(['1\n2'], 'é.csv', { type: 'text/csv' })], ['g', new Blob([])])),
  writtenEmpty: () => wire(new FormData()),
  writtenEscapes: () =>
    each(
      [
        ['a"b\nc\\d', 'x\ny\rz'],
        ['f', new File([], 'a"b\n\\c')],
        ['end\\', 'x'],
        ['', ''],
      ],
      (field) => wire(formOf(field)),
    ),
  roundTrip: async () => {
    const bytes = Uint8Array.from({ length: 256 }, (_, index) => index);
    const form = formOf(['a', '\r\n--'], ['é"', '\ufeffx'], ['f', new File([bytes], 'a b', { type: 'x/y' })]);
    return entries(await new Response(form).formData());
  },
  fetched: async () => {
    const body = formOf(['a', 'b'], ['f', new Blob([new Uint8Array(300_000)]), 'big']);
    const form = await (await fetch('http://echo.test/', { method: 'POST', body })).formData();
    return [form.get('a'), form.get('f').size];
  },
  urlencoded: () =>
    each(['a=1&b=%C3%A9+x&a', '', '?a=1', 'a=%ff&&='], (body) =>
      parse(body, 'application/x-www-form-urlencoded'),
    ),
  mediaTypes: () =>
    each(
      [
        'Multipart/Form-Data; BOUNDARY="B"',
        'multipart/form-data; charset=utf-8; boundary=B; x=1',
        'multipart/form-data',
        'multipart/mixed; boundary=B',
        'text/plain',
        '',
      ],
      (type) => parse(named('name="a"'), type),
    ),
  charsets: () =>
    each(['UTF-8', 'latin1'], (charset) =>
      parse('a=1', `application/x-www-form-urlencoded; charset=${charset}`),
    ),
  noBody: () =>
    each(['application/x-www-form-urlencoded', 'multipart/form-data; boundary=B'], (type) =>
      parse(null, type),
    ),
  dispositions: () =>
    each(
      [
        'name="a;b"; filename="c;d"',
        'filename="f"; name="a"',
        'name="a"; filename=""',
        'name="a\\"b\\\\c"',
        'name="a%22b"',
        'name="a";filename="f"',
        'name="a"; filename="C:\\dir\\f"',
        'name="a"; filename*=UTF-8\'\'%C3%A9',
        'name="a"; other="b"',
        'filename="f"',
        'name=""',
      ],
      (rest) => parse(named(rest)),
    ),
  partHeaders: () =>
    each(
      [
        'content-disposition:form-data; name="a"',
        'Content-Type: Text/CSV; x=Y\r\nContent-Disposition: form-data; name="a"; filename="f"',
        'Content-Disposition: form-data; name="a"\r\nContent-Type: text/plain\r\nX: y',
        'Content-Disposition: attachment; name="a"',
        'Content-Type: text/plain',
      ],
      (head) => parse(part(head)),
    ),
  framing: () =>
    each(
      [
        named('name="a"', ''),
        named('name="a"', 'x--B\r\n'),
        named('name="a"').replaceAll('\r\n', '\n'),
        `preamble\r\n${named('name="a"')}epilogue`,
        named('name="a"').trimEnd(),
        named('name="a"').replace('--B--', '--B'),
        named('name="a"').replace('\r\n--B--\r\n', ''),
        '--B--',
        '--B\r\n',
        'nothing',
        '',
      ],
      (body) => parse(body),
    ),
  inPieces: () => parse(streamOf(...Array.from(named('name="a"', 'value'), utf8))),
  returnInAName: differs('It is escaped, as the standard says.', 'a%0D', () => wire(formOf(['a\r', '']))),
  strayPercentSign: differs('It is kept, as the standard says.', '%zz', () =>
    parse('%zz=1', 'application/x-www-form-urlencoded'),
  ),
  looseDispositions: differs(
    'What RFC 7578 allows is read, where workerd throws.',
    '[[["a","v"]],[["a","v"]]]',
    () => each(['name=a', 'NAME="a"'], (rest) => parse(named(rest))),
  ),
};
