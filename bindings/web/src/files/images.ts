// Has the browser decode PNG and JPEG files, into the form that `src/image/decode/browser.rs` reads.

import { messageOf, UnsupportedError } from "../errors.ts";
import { readPixels } from "./pixels.ts";
import type { Bytes } from "./streams.ts";

export type Size = [width: number, height: number];

const HEADER_BYTES = 12;
const DAMAGED = "the file is damaged or cut short";

function withHeader(mark: "RGBA" | "FAIL", [width, height]: Size, length: number): Bytes {
  const file = new Uint8Array(HEADER_BYTES + length);
  new TextEncoder().encodeInto(mark, file);
  const view = new DataView(file.buffer);
  view.setUint32(4, width, true);
  view.setUint32(8, height, true);
  return file;
}

/** A clear image. */
export function blank(size: Size): Bytes {
  return withHeader("RGBA", size, 4 * size[0] * size[1]);
}

/** An image that a script can't use. If its size passes a limit, the module gives that as the reason instead. */
export function refusal(size: Size, reason: string): Bytes {
  const text = new TextEncoder().encode(reason);
  const file = withHeader("FAIL", size, text.length);
  file.set(text, HEADER_BYTES);
  return file;
}

/** The size that a PNG or JPEG file states, which is 0 × 0 if it states none. `undefined` for any other file. */
export function statedSize(bytes: Bytes): Size | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (bytes.length >= 4 && view.getUint32(0) === 0x89504e47) {
    return bytes.length >= 24 ? [view.getUint32(16), view.getUint32(20)] : [0, 0];
  }
  if (bytes[0] !== 0xff || bytes[1] !== 0xd8 || bytes[2] !== 0xff) return undefined;
  // Segments are stepped over, since one may hold a thumbnail with a size of its own.
  for (let at = 2; at + 9 <= bytes.length;) {
    const marker = bytes[at] === 0xff ? view.getUint8(at + 1) : 0;
    const startsFrame = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (startsFrame) return [view.getUint16(at + 7), view.getUint16(at + 5)];
    const hasLength = marker >= 0xc0 && marker < 0xff && (marker < 0xd0 || marker > 0xd9);
    at += hasLength ? 2 + view.getUint16(at + 2) : 1;
  }
  return [0, 0];
}

/** Decodes a file of a `statedSize`, with straight alpha and no conversion of colours, as the native decoders do. */
export async function decode(bytes: Bytes, size: Size): Promise<Bytes> {
  if (size.includes(0)) return refusal(size, DAMAGED);
  const options = { premultiplyAlpha: "none", colorSpaceConversion: "none" } as const;
  const bitmap = await createImageBitmap(new Blob([bytes]), options).catch(() => undefined);
  if (!bitmap) return refusal(size, DAMAGED);
  try {
    // A photograph's orientation may have swapped the sides.
    const file = blank([bitmap.width, bitmap.height]);
    readPixels(bitmap, bitmap.width, bitmap.height, file.subarray(HEADER_BYTES));
    return file;
  } catch (error) {
    if (error instanceof UnsupportedError) throw error;
    return refusal(size, messageOf(error));
  } finally {
    bitmap.close();
  }
}
