import { Jimp } from 'jimp';

const image = new Jimp({ width: 120, height: 80, color: 0xff8800ff });
image.resize({ w: 60 }).greyscale();
const copy = await Jimp.read(await image.getBuffer('image/png'));
return { width: copy.width, height: copy.height, pixel: copy.getPixelColor(5, 5) };
