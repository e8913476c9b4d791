import Parser from 'rss-parser';

const feed = await new Parser()
  .parseString(`<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>
<item><title>First</title><link>https://example.com/1</link><pubDate>Mon, 04 Mar 2024 10:00:00 GMT</pubDate>
<description><![CDATA[<p>Some text</p>]]></description></item></channel></rss>`);
return { title: feed.title, items: feed.items };
