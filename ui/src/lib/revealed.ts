const INVISIBLE_CHARACTERS = /[^\P{Cc}\t\r]|\p{Bidi_Control}|[\u200b\ufeff]/gu;

/** Marks what would make a line read as something that it is not: controls, and marks that turn text around. */
export function revealed(line: string): string {
  return line.replace(INVISIBLE_CHARACTERS, '\ufffd');
}
