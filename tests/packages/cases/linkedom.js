import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';

const paragraph =
  '<p>The committee met on Tuesday, and agreed, after a long debate, to build the bridge.</p>';
const { document } = parseHTML(
  `<html><head><title>Bridge agreed</title></head><body><nav>Menu</nav><article>${paragraph.repeat(10)}</article></body></html>`,
);
const paragraphs = document.querySelectorAll('article p').length;
const { title, length } = new Readability(document).parse();
return { paragraphs, title, length };
