// Reads an image's pixels exactly. A 2D canvas would premultiply them, so they go through a texture in WebGL.

import * as check from "../check.ts";
import { contextOf } from "../drawing/context.ts";

/** sRGB red, green, blue and alpha, not premultiplied, in rows from the top. An `ImageData` is one. */
export interface Pixels {
  width: number;
  height: number;
  data: Uint8Array | Uint8ClampedArray;
}

/** A browser allows a page few contexts, so all runtimes share this one. */
let shared: WebGL2RenderingContext | undefined;

/** @internal Writes the pixels of an image of this size to `out`. */
export function readPixels(image: TexImageSource, width: number, height: number, out: Uint8Array): void {
  if (!shared || shared.isContextLost())
    shared = contextOf(new OffscreenCanvas(1, 1), { antialias: false, depth: false });
  const gl = shared;
  const longest = gl.getParameter(gl.MAX_TEXTURE_SIZE) as number;
  if (Math.max(width, height) > longest) {
    throw new RangeError(`it is ${width} × ${height}, over this device's limit of ${longest} × ${longest}`);
  }
  const [texture, framebuffer] = [gl.createTexture(), gl.createFramebuffer()];
  try {
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.NONE);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, image);
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, out);
    if (gl.getError() !== gl.NO_ERROR) throw new Error("the browser couldn't read its pixels");
  } finally {
    gl.deleteFramebuffer(framebuffer);
    gl.deleteTexture(texture);
  }
}

/** @internal The pixels of an image that the game gives. */
export function pixelsOf(image: Pixels | TexImageSource, what: string): Pixels & { data: Uint8Array } {
  const fields = check.object(image, what) as unknown as Record<string, unknown>;
  const width = check.count(
    fields.naturalWidth ?? fields.videoWidth ?? fields.displayWidth ?? fields.width,
    `the width of ${what}`,
  );
  const height = check.count(
    fields.naturalHeight ?? fields.videoHeight ?? fields.displayHeight ?? fields.height,
    `the height of ${what}`,
  );
  if (width * height === 0) throw new RangeError(`${what} has no pixels; if it is loading, wait for its decode()`);
  if (!("data" in image)) {
    const data = new Uint8Array(4 * width * height);
    readPixels(image, width, height, data);
    return { width, height, data };
  }
  const data: unknown = image.data;
  if (!(data instanceof Uint8Array || data instanceof Uint8ClampedArray))
    check.refuse(data, `the data of ${what}`, "bytes");
  return { width, height, data: new Uint8Array(data.buffer, data.byteOffset, data.length) };
}
