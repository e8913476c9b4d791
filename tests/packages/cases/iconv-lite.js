import iconv from 'iconv-lite';

const bytes = iconv.encode('こんにちは', 'shift_jis');
return {
  hex: bytes.toString('hex'),
  back: iconv.decode(bytes, 'shift_jis'),
  russian: iconv.decode(Buffer.from([0xcf, 0xf0, 0xe8]), 'win1251'),
};
