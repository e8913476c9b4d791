const yaml = require('js-yaml');

const doc = yaml.load('greeting: hello\nwhen: 2024-03-01\nitems: [1, two, 3.5]\n');
return { doc, text: yaml.dump(doc) };
