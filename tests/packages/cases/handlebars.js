import Handlebars from 'handlebars';

Handlebars.registerHelper('loud', (text) => text.toUpperCase());
const template = Handlebars.compile('<h1>{{loud title}}</h1>{{#each items}}<li>{{this}}</li>{{/each}}');
return { html: template({ title: 'List', items: ['a & b', 'c'] }) };
