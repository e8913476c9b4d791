// `node:string_decoder`, from the package of that name, which takes only Buffers and lacks base64url.

import { StringDecoder as Older } from 'string_decoder';

import { oldStyleClass } from '../shared/functions.ts';

const { toBuffer } = load('node/buffer');

class Decoder {
  declare encoding: string;
  declare _older: Older;

  write(bytes: Uint8Array | string): string {
    return typeof bytes === 'string' ? bytes : spell(this, this._older.write(toBuffer(bytes, 'buf')));
  }

  end(bytes: Uint8Array | string = ''): string {
    return this.write(bytes) + spell(this, this._older.end());
  }
}

function spell({ encoding }: Decoder, text: string): string {
  return encoding === 'base64url' ? text.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '') : text;
}

const StringDecoder = oldStyleClass(
  Decoder,
  (decoder, encoding?: string) => {
    const isForUrls = encoding?.toLowerCase() === 'base64url';
    decoder._older = new Older(isForUrls ? 'base64' : encoding);
    decoder.encoding = isForUrls ? 'base64url' : decoder._older.encoding;
  },
  'StringDecoder',
);

const group = { StringDecoder };

export type { Decoder };
export type Group = typeof group;
provide(group);
