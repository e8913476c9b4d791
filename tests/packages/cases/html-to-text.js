import { convert } from 'html-to-text';

return {
  text: convert('<h1>Title</h1><p>Hello <a href="https://example.com">World</a></p><ol><li>one</li></ol>', {
    wordwrap: 130,
  }),
};
