export interface Token {
  kind: 'number' | 'word' | 'space' | 'symbol';
  /** In lower case. */
  text: string;
}

/** Whatever comes after `A` in Unicode counts as a letter. */
const TOKEN = /(\d+)|((?:(?!\s)[A-\uffff])+)|(\s+)|[^]/y;

export class Tokens {
  readonly #text: string;
  #at = 0;
  #next: Token | undefined;

  constructor(text: string) {
    this.#text = text;
    this.next();
  }

  peek(): Token | undefined {
    return this.#next;
  }

  next(): Token | undefined {
    const token = this.#next;
    TOKEN.lastIndex = this.#at;
    const [text = '', number, word, space] = TOKEN.exec(this.#text) ?? [];
    this.#at += text.length;
    if (text === '(') this.#skipComment();
    const kind = number ? 'number' : word ? 'word' : space ? 'space' : 'symbol';
    this.#next = text ? { kind, text: text.toLowerCase() } : undefined;
    return token;
  }

  skip(symbol: string): boolean {
    return this.#next?.text === symbol && this.next() !== undefined;
  }

  #skipComment(): void {
    for (let depth = 1; depth > 0 && this.#at < this.#text.length;) {
      const character = this.#text[this.#at++];
      depth += character === '(' ? 1 : character === ')' ? -1 : 0;
    }
  }
}
