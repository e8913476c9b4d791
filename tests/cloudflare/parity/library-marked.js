import { Marked, marked } from 'marked';

const TEXT = `# Café *menu* 😀

A [link](https://é.test/a b "title"), <https://a.test>, www.b.test, a@b.test, \`<code>\`, ~~gone~~, **bold _and_ more**.
“*Quoted*” & <span>raw</span>\\
![image][ref]

[ref]: /i.png

> - [x] done
>   1. nested
> - [ ] open

| Item | Price |
|:-----|------:|
| a\\|b | 1 € |

\`\`\`js
if (a < b) run();
\`\`\`

---
`;

export default {
  document: () => marked.parse(TEXT),
  tokens: () => marked.lexer(TEXT),
  inline: () => marked.parseInline('a\n*b*', { breaks: true }),
  long: () => marked.parse(TEXT.repeat(20)).length,
  extended: () =>
    new Marked({
      async: true,
      async walkTokens(token) {
        if (token.type === 'link')
          token.href = await Promise.resolve(new URL(token.href, 'https://a.test').href);
      },
      renderer: { heading: ({ text, depth }) => `<h${depth} id="${text.toLowerCase()}">` },
    }).parse('## Title\n[a](/é)'),
};
