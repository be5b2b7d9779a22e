// Makes and compares PNG pictures.

import { PNG } from "pngjs";

/** A PNG file with these red, green, blue and alpha bytes. */
export function png(width: number, height: number, pixel: (x: number, y: number) => number[]): Buffer {
  const image = new PNG({ width, height });
  for (let index = 0; index < width * height; index++) {
    image.data.set(pixel(index % width, Math.floor(index / width)), 4 * index);
  }
  return PNG.sync.write(image);
}

/** A PNG file of one opaque colour. */
export function filled(color: number[], side = 4): Buffer {
  return png(side, side, () => [...color, 255]);
}

export function pixelOf(image: PNG, x: number, y: number): number[] {
  return [...image.data.subarray(4 * (y * image.width + x)).subarray(0, 3)];
}

/** How many pixels differ by more than `most` in their red, green or blue. */
export function differing(first: Uint8Array, second: Uint8Array, most: number): number {
  let count = 0;
  for (let at = 0; at < first.length; at += 4) {
    if ([0, 1, 2].some((part) => Math.abs(first[at + part]! - second[at + part]!) > most)) count++;
  }
  return count;
}
