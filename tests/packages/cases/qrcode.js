import QRCode from 'qrcode';

const url = await QRCode.toDataURL('https://example.com');
const png = Buffer.from(url.split(',')[1], 'base64');
return {
  prefix: url.slice(0, 22),
  width: png.readUInt32BE(16),
  svg: await QRCode.toString('https://example.com', { type: 'svg' }),
};
