import * as cheerio from 'cheerio';

const $ = cheerio.load(
  '<h2 class="title">Hello</h2><ul><li><a href="/a">A</a></li><li><a href="/b">B &amp; C</a></li></ul>',
);
$('h2.title').text('Hello there!').addClass('welcome');
return {
  html: $.html(),
  links: $('a')
    .map((_, a) => ({ href: $(a).attr('href'), text: $(a).text() }))
    .get(),
};
