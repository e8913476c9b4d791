import TurndownService from 'turndown';

const service = new TurndownService({ headingStyle: 'atx' });
return {
  markdown: service.turndown(
    '<h1>Hello</h1><p>A <a href="/x">link</a> and <b>bold</b>.</p><ul><li>one</li></ul>',
  ),
};
