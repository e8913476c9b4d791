import { PNG } from 'pngjs';

const png = new PNG({ width: 100, height: 80 });
for (let y = 0; y < png.height; y++) {
  for (let x = 0; x < png.width; x++) png.data.set([x * 2, y * 3, 128, 255], (png.width * y + x) << 2);
}
const read = PNG.sync.read(PNG.sync.write(png));
return { width: read.width, height: read.height, last: [...read.data.subarray(-4)] };
