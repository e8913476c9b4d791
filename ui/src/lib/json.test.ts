import { expect, test } from 'vitest';
import { indent, parseDocument, parseJson } from './json';

test.each([
  '1234567890123456789',
  '[1.0,-0,1e400,0.1,7]',
  '{"a":{"rawJSON":"1"},"__proto__":9007199254740993}',
])('%s is written as it was read', (text) => expect(JSON.stringify(parseJson(text))).toBe(text));

test('of a document, only its author’s JSON is kept as written', () => {
  const read = parseDocument('[{"timeout":5.0,"input":{"id":1234567890123456789}}]');
  expect(JSON.stringify(read)).toBe('[{"timeout":5,"input":{"id":1234567890123456789}}]');
});

test('laying out keeps every digit', () => {
  expect(indent('[1234567890123456789]')).toBe('[\n  1234567890123456789\n]');
});
