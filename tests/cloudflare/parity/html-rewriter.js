import { complaint, differs, each, streamOf, utf8 } from './kit/index.js';

const PAGE = `<!DOCTYPE html><html><head><title>A &amp; é</title><meta name="d" CONTENT='x &lt;'></head>
<body><!-- note --><p id=a class="x y">One <b>two</b></p><a href="/1">l</a><br><svg><path/></svg>
<script>if (a < b) "<p>"</script><ul><li>1<li>2</ul></body></html>`;

const rewrite = (selector, handlers, page = PAGE) =>
  new HTMLRewriter().on(selector, handlers).transform(new Response(page)).text();
const changed = (element) => rewrite('p', { element }, '<div><p a=1 B="2">x<i>y</i></p></div>');

async function collected(selector, kind, look, page) {
  const seen = [];
  await rewrite(selector, { [kind]: (token) => void seen.push(look(token)) }, page);
  return seen;
}

export default {
  untouched: async () => (await rewrite('*', { element() {}, text() {}, comments() {} })) === PAGE,
  elements: () =>
    collected('*', 'element', (it) => [
      it.tagName,
      [...it.attributes],
      it.namespaceURI.slice(-5),
      it.removed,
    ]),
  attributes: () =>
    collected('meta', 'element', (it) => [
      it.getAttribute('Content'),
      it.getAttribute('no'),
      it.hasAttribute('NAME'),
    ]),
  selectors: () =>
    each(
      [
        '#a',
        '.y',
        'p > b',
        'body a[href^="/"]',
        'li:nth-child(2)',
        'head :not(title)',
        'a, b',
        'a + b',
        'p:hover',
        '',
      ],
      (selector) => collected(selector, 'element', (it) => it.tagName),
    ),
  texts: () => collected('title, p, script', 'text', (it) => [it.text, it.lastInTextNode]),
  insertions: () =>
    each(['before', 'after', 'prepend', 'append', 'replace', 'setInnerContent'], (method) =>
      changed((it) => it[method]('<a&')[method]('<b>', { html: true })),
    ),
  removals: () =>
    each(['remove', 'removeAndKeepContent'], (method) =>
      changed((it) => it[method]().after(String(it.removed))),
    ),
  changedAttributes: () =>
    changed((it) =>
      it
        .setAttribute('b', '"<')
        .setAttribute('C', '3')
        .removeAttribute('A')
        .append(JSON.stringify([...it.attributes])),
    ),
  renamed: () => each(['H1', 'a b', ''], (name) => changed((it) => void (it.tagName = name))),
  badAttribute: () => changed((it) => it.setAttribute('a b', '')),
  endTags: () =>
    changed((it) =>
      it.onEndTag((end) => {
        end.before(`[${end.name}]`).after('<hr>', { html: true });
        end.name = 'q';
      }),
    ),
  endTagOfVoid: () => rewrite('br', { element: (it) => it.onEndTag(() => 1) }),
  endTagsLeftOut: async () => {
    const seen = [];
    await rewrite('li', { element: (it) => it.onEndTag((end) => void seen.push(end.name)) });
    return seen;
  },
  changedText: () => rewrite('p', { text: (it) => it.replace(it.text.toUpperCase()) }),
  comments: () => rewrite('body', { comments: (it) => void (it.before(it.text).text = 'new') }),
  document: async () => {
    const seen = [];
    const rewriter = new HTMLRewriter().onDocument({
      doctype: (it) => void seen.push(it.name, it.publicId, it.systemId),
      comments: (it) => it.remove(),
      text: (it) => void seen.push(it.text),
      end: (it) => it.append('<end>'),
    });
    return [await rewriter.transform(new Response('<!doctype html>a<!--b-->c')).text(), seen];
  },
  severalHandlers: () =>
    new HTMLRewriter()
      .on('p', { element: (it) => it.setAttribute('n', '1') })
      .on('*', { element: (it) => it.append(`(${it.getAttribute('n')})`) })
      .on('b', { element: (it) => it.remove(), text: (it) => it.after('unseen') })
      .transform(new Response('<p>a<b>b</b></p><p>c</p>'))
      .text(),
  handlerIsAnObject: () => {
    class Counter {
      count = 0;
      element(it) {
        it.setAttribute('n', ++this.count);
      }
    }
    return rewrite('i', new Counter(), '<i></i><i></i>');
  },
  handlerWaits: () =>
    changed(async (it) =>
      it.append(await (await fetch('http://echo.test', { method: 'POST', body: 'fetched' })).text()),
    ),
  handlerThrows: () => changed(() => JSON.parse('')),
  tokenKept: async () => {
    let kept;
    await changed((it) => void (kept = it));
    return each([() => kept.remove(), () => kept.getAttribute('a'), () => kept.tagName], (step) => step());
  },
  tokenKeptForAnotherHandler: () => {
    let kept;
    return rewrite('p', { element: (it) => void (kept = it), text: () => kept.remove() });
  },
  fetchedPage: async () => {
    const page = await fetch('http://echo.test', { method: 'POST', body: PAGE });
    return new HTMLRewriter()
      .on('body', { element: (it) => it.setInnerContent('') })
      .transform(page)
      .text();
  },
  neverRead: async () => {
    const seen = [];
    new HTMLRewriter().on('p', { element: (it) => void seen.push(it.tagName) }).transform(new Response(PAGE));
    await scheduler.wait(5);
    return seen;
  },
  inPieces: () =>
    rewrite(
      'title',
      { text: (it) => it.replace(it.text.toUpperCase(), { html: true }) },
      streamOf(...Array.from(utf8(PAGE), (byte) => Uint8Array.of(byte))),
    ),
  large: async () => {
    const text = await rewrite(
      'p',
      { element: (it) => it.append('!') },
      `<p>${'é'.repeat(99)}</p>`.repeat(4000),
    );
    return [text.length, text.split('!').length];
  },
  response: async () => {
    const original = new Response(Uint8Array.of(60, 112, 62, 233), {
      status: 404,
      headers: { 'content-type': 'text/html; charset=latin1' },
    });
    const response = new HTMLRewriter().on('p', { text: (it) => it.after(it.text) }).transform(original);
    response.headers.set('a', 1);
    return [response.status, [...response.headers], await response.bytes(), original.bodyUsed];
  },
  notAPage: () =>
    each(
      [new Response(null, { status: 204 }), 'text'],
      (input) => new HTMLRewriter().transform(input).status,
    ),
  insertedStream: differs('Only strings can be inserted.', 'inserts only strings', () =>
    complaint(() => changed((it) => it.append(new Response('z').body))),
  ),
};
