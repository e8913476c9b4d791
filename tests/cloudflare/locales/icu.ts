// Reads the ICU data package that is embedded in a program. The formats are described in ICU's
// ucmndata.h and uresdata.h.

/** An alias is an object whose one key is `=`. Binary data is an array of bytes. */
export type Resource = string | number | null | Resource[] | Table;
export interface Table {
  [key: string]: Resource;
}

/** The package's files, by names such as `zone/de.res`. */
export function filesOf(program: Buffer): Map<string, Buffer> {
  const start = program.indexOf(Buffer.from('\x00\x00\x02\x00CmnD\x01', 'latin1')) - 8;
  if (start < 0) throw new Error('The program holds no ICU data.');
  const contents = payload(program.subarray(start));
  const files = new Map<string, Buffer>();
  for (let entry = 4; files.size < contents.readUInt32LE(0); entry += 8) {
    const name = cString(contents, contents.readUInt32LE(entry));
    files.set(name.slice(name.indexOf('/') + 1), contents.subarray(contents.readUInt32LE(entry + 4)));
  }
  return files;
}

const payload = (file: Buffer) => file.subarray(file.readUInt16LE(0));
const cString = (bytes: Buffer, at: number) => bytes.toString('latin1', at, bytes.indexOf(0, at));
const times = <T>(length: number, item: (index: number) => T) => Array.from({ length }, (_, at) => item(at));

/** One `.res` file. Bundles of one folder keep common keys and strings in its `pool.res`. */
export class Bundle {
  readonly #bytes: Buffer;
  readonly #pool: Bundle;
  readonly #keys: number;
  readonly #units: number;
  readonly #pooledStrings: number;
  readonly #pooledShortStrings: number;

  constructor(file: Buffer, pool?: Bundle) {
    this.#bytes = payload(file);
    this.#pool = pool ?? this;
    const attributes = this.#word(24);
    this.#keys = 4 * (1 + (this.#word(4) & 0xff));
    this.#units = 4 * this.#word(8);
    this.#pooledStrings = (this.#word(4) >>> 8) | ((attributes & 0xf000) << 12);
    this.#pooledShortStrings = attributes >>> 16;
  }

  read(): Table {
    return this.#resource(this.#word(0)) as Table;
  }

  #word(at: number): number {
    return this.#bytes.readUInt32LE(at);
  }

  #half(at: number): number {
    return this.#bytes.readUInt16LE(at);
  }

  #resource(word: number): Resource {
    const offset = word & 0x0fffffff;
    const [at, unit] = [4 * offset, this.#units + 2 * offset];
    const count = () => (offset === 0 ? 0 : this.#word(at));
    const text = () => this.#bytes.toString('utf16le', at + 4, at + 4 + 2 * count());
    switch (word >>> 28) {
      case 0:
        return text();
      case 2: {
        const length = offset === 0 ? 0 : this.#half(at);
        const values = at + 4 * Math.ceil((length + 1) / 2);
        return this.#table(length, at + 2, (index) => this.#resource(this.#word(values + 4 * index)));
      }
      case 3:
        return { '=': text() };
      case 5: {
        const length = this.#half(unit);
        return this.#table(length, unit + 2, (index) => this.#short(unit + 2 * (1 + length + index)));
      }
      case 6:
        return this.#string(offset);
      case 7:
        return (word << 4) >> 4;
      case 8:
        return times(count(), (index) => this.#resource(this.#word(at + 4 + 4 * index)));
      case 9:
        return times(this.#half(unit), (index) => this.#short(unit + 2 + 2 * index));
      case 14:
        return times(count(), (index) => this.#word(at + 4 + 4 * index) | 0);
      case 1:
        return [...this.#bytes.subarray(at + 4, at + 4 + count())];
      default:
        throw new Error(`Resources of type ${word >>> 28} cannot be read.`);
    }
  }

  #table(length: number, keys: number, value: (index: number) => Resource): Table {
    return Object.fromEntries(
      times(length, (index) => [this.#key(this.#half(keys + 2 * index)), value(index)]),
    );
  }

  #key(offset: number): string {
    const own = this.#units > this.#keys ? this.#units : 0;
    if (offset < own) return cString(this.#bytes, offset);
    return cString(this.#pool.#bytes, this.#pool.#keys + offset - own);
  }

  #short(at: number): string {
    const offset = this.#half(at);
    const own = offset - this.#pooledShortStrings;
    return this.#string(own < 0 ? offset : own + this.#pooledStrings);
  }

  #string(offset: number): string {
    const own = offset - this.#pooledStrings;
    return own < 0 ? this.#pool.#stringAt(offset) : this.#stringAt(own);
  }

  /** It begins with a trail surrogate that gives its length, or else ends with a zero. */
  #stringAt(offset: number): string {
    let start = this.#units + 2 * offset;
    const first = this.#half(start);
    let length = 0;
    if (first < 0xdc00 || first > 0xdfff) {
      while (this.#half(start + 2 * length) !== 0) length++;
    } else if (first < 0xdfef) {
      [length, start] = [first & 0x3ff, start + 2];
    } else {
      [length, start] = [((first - 0xdfef) << 16) | this.#half(start + 2), start + 4];
    }
    return this.#bytes.toString('utf16le', start, start + 2 * length);
  }
}
