import { marked } from 'marked';

return {
  html: marked.parse(
    '# Title\n\nSome **bold** text and a [link](https://example.com).\n\n| a | b |\n|---|---|\n| 1 | 2 |\n',
  ),
};
