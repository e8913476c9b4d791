// The part of `node:net` that needs no socket.

const OCTET = '(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const IPV4 = new RegExp(`^(${OCTET}\\.){3}${OCTET}$`);

function isIPv4(text: unknown): boolean {
  return IPV4.test(String(text));
}

function isIPv6(text: unknown): boolean {
  const address = /^([\da-f:.]+)(%[\w.:-]+)?$/i.exec(String(text))?.[1];
  return address !== undefined && load('url').URL.canParse(`http://[${address}]`);
}

export const addresses = {
  isIP: (text: unknown) => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0),
  isIPv4,
  isIPv6,
};
