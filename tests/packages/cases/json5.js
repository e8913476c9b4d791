import JSON5 from 'json5';

const value = JSON5.parse("{ unquoted: 'single', hex: 0xff, list: [1, 2,], /* note */ }");
return { value, text: JSON5.stringify(value, null, 2) };
