/** Fields and editors end every line with LF. If all of `original`'s lines end with CRLF, so do those of `edited`. */
export function withEndingsOf(original: string, edited: string): string {
  const isCrlf = original.includes('\r\n') && !/(^|[^\r])\n/.test(original);
  return isCrlf ? edited.replace(/\r?\n/g, '\r\n') : edited;
}
