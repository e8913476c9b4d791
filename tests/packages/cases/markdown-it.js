import MarkdownIt from 'markdown-it';

const md = new MarkdownIt({ linkify: true, typographer: true });
return { html: md.render('# Hi\n\n"Quoted" -- see example.com\n\n- one\n- two\n') };
