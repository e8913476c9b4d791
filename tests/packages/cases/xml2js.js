const xml2js = require('xml2js');

const parsed = await xml2js.parseStringPromise('<root a="1"><child>Hello xml2js!</child></root>');
return { parsed, xml: new xml2js.Builder().buildObject(parsed) };
