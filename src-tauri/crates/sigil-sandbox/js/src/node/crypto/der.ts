// As much of DER and PEM as it takes to move a key or a signature from one wrapping to another.

const { Buffer } = load('node/buffer');

export const INTEGER = 0x02;
export const OCTET_STRING = 0x04;
export const SEQUENCE = 0x30;
/** That of the first optional field. The next has one more. */
export const CONTEXT = 0xa0;

export interface Element {
  tag: number;
  content: Uint8Array;
  whole: Uint8Array;
}

function toNumber(bytes: Uint8Array): number {
  return bytes.reduce((value, byte) => value * 256 + byte, 0);
}

/** The elements that lie one after another in `bytes`, or none if those are not DER. */
export function elementsOf(bytes: Uint8Array): Element[] {
  const elements = [];
  for (let rest = bytes; rest.length > 0;) {
    const [tag = 0, first = 0xff] = rest;
    const start = first < 0x80 ? 2 : 2 + (first & 0x7f);
    const end = start + (first < 0x80 ? first : toNumber(rest.subarray(2, start)));
    if (end > rest.length) return [];
    elements.push({ tag, content: rest.subarray(start, end), whole: rest.subarray(0, end) });
    rest = rest.subarray(end);
  }
  return elements;
}

/** Those within a sequence. */
export function fieldsOf(bytes: Uint8Array | undefined): Element[] {
  const [sequence, extra] = bytes ? elementsOf(bytes) : [];
  return sequence?.tag === SEQUENCE && !extra ? elementsOf(sequence.content) : [];
}

export function element(tag: number, ...parts: Uint8Array[]): Uint8Array {
  const content = Buffer.concat(parts);
  const { length } = content;
  const head = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length];
  return Buffer.concat([Uint8Array.of(tag, ...head), content]);
}

export function withoutZeros(digits: Uint8Array): Uint8Array {
  return digits.subarray(digits.findIndex((digit) => digit !== 0));
}

/** A number that is not negative. */
export function integer(digits: Uint8Array): Uint8Array {
  const shortest = withoutZeros(digits);
  return element(INTEGER, new Uint8Array((shortest[0] ?? 0x80) >> 7), shortest);
}

export function toPem(label: string, der: Uint8Array): string {
  const lines = Buffer.from(der)
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
}

/** The first block that holds a key or a certificate. */
export function fromPem(text: string): { isEncrypted: boolean; label: string; der: Uint8Array } | undefined {
  const [, label, body = ''] =
    /-----BEGIN ([A-Z ]*KEY|CERTIFICATE)-----([^]*?)-----END \1-----/.exec(text) ?? [];
  if (label === undefined) return undefined;
  return {
    isEncrypted: label.startsWith('ENCRYPTED') || body.includes('ENCRYPTED'),
    label,
    der: Buffer.from(body, 'base64'),
  };
}
