import { XMLBuilder, XMLParser } from 'fast-xml-parser';

const options = { ignoreAttributes: false };
const parsed = new XMLParser(options).parse(
  '<order id="7"><item>Tea</item><item>Milk</item><total>4.5</total></order>',
);
return { parsed, xml: new XMLBuilder(options).build(parsed) };
