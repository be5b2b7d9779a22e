// Images that the browser decodes, against the native decoders.

import { readFileSync, writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";

import { PNG } from "pngjs";

import { expect, GREEN, runCommand, squareScript, test } from "./support/index.ts";
import { differing, filled, png } from "./support/pictures.ts";

/** A PNG file with one more chunk after its header. */
function withChunk(file: Buffer, type: string, data: number[]): Buffer {
  const chunk = Buffer.from([0, 0, 0, data.length, ...Buffer.from(type), ...data, 0, 0, 0, 0]);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return Buffer.concat([file.subarray(0, 33), chunk, file.subarray(33)]);
}

/** Its colours change along both sides, and its left half is nearly clear. */
const RAMP = png(16, 8, (x, y) => [16 * x + 3, 30 * y + 7, 200 - 9 * x, x < 8 ? 1 + y : 255]);

/** Each pixel of the image gives a square, in the pixel's own colour whatever its alpha. */
const SCRIPT = `return fx.emitter { burst = 4000, lifetime = 9, texture = "square", size = 1, filter = "nearest",
  shape = fx.mask("picture", { color = true }), pixel = function(s, p) return p.r, p.g, p.b, 1 end }`;

test("pixels are those of the native decoders", async ({ page, server }, info) => {
  const jpeg = Buffer.from(
    await page.evaluate(async () => {
      const canvas = new OffscreenCanvas(16, 8);
      Object.assign(canvas.getContext("2d")!, { fillStyle: "#d0d0d0" }).fillRect(0, 0, 8, 8);
      return [...new Uint8Array(await (await canvas.convertToBlob({ type: "image/jpeg", quality: 1 })).arrayBuffer())];
    }),
  );
  // An Exif segment whose one field, the orientation, says to turn the picture clockwise.
  const exif = Buffer.from(
    "ffe10022457869660000" + "4d4d002a00000008" + "0001011200030000000100060000" + "00000000",
    "hex",
  );
  const decoded = PNG.sync.read(RAMP);
  const images = {
    "straight alpha": [RAMP, 0],
    "a gamma of 1": [withChunk(RAMP, "gAMA", [0, 1, 0x86, 0xa0]), 0],
    "grey with alpha": [PNG.sync.write(decoded, { colorType: 4 }), 0],
    "a JPEG": [jpeg, 2],
    "a turned JPEG": [Buffer.concat([jpeg.subarray(0, 2), exif, jpeg.subarray(2)]), 2],
  } as const;

  server.folders["/effect/"] = info.outputPath();
  writeFileSync(info.outputPath("main.lua"), SCRIPT);
  for (const [name, [file, tolerance]] of Object.entries(images)) {
    writeFileSync(info.outputPath("picture"), file);
    const options = "--no-preview --time 0.05 --size 32x32 --background #ff00ff".split(" ");
    runCommand("render", info.outputPath("main.lua"), "-o", info.outputPath("wanted.png"), ...options);
    const wanted = PNG.sync.read(readFileSync(info.outputPath("wanted.png"))).data;
    const shown = await page.evaluate(async () => {
      const [runtime, gl] = [await newRuntime(), newContext(32, 32)];
      runtime.setContext(gl);
      (await runtime.load("effect/main.lua")).play(16, 16);
      runtime.update(0.05);
      gl.clearBufferfv(gl.COLOR, 0, [1, 0, 1, 1]);
      runtime.draw();
      return Array.from({ length: 32 * 32 }, (_, at) => pixelAt(gl, at % 32, at >> 5)).flat();
    });
    expect(differing(wanted, PNG.sync.read(filled([255, 0, 255], 32)).data, 0), name).toBeGreaterThanOrEqual(128);
    expect(differing(Uint8Array.from(shown), wanted, tolerance), name).toBe(0);
  }
});

test("an image that is faulty or too large is named, and a large one is not decoded", async ({ page, server }) => {
  const vast = Buffer.from(RAMP);
  vast.writeUInt32BE(60_000, 16);
  const noise = png(64, 64, (x, y) => [(x * y * 97) % 251, (x * 31 + y * y) % 241, (x * x * 7) % 239, 255]);
  const failures: [Uint8Array | string, string][] = [
    [vast, "it is 60000 × 8, over the limit of 100 × 100 (image_side)"],
    [filled(GREEN, 100), "the effect's images pass the limit of 32 KiB decoded (image_bytes)"],
    ["GIF89a and so on", "it is not a PNG or JPEG image"],
    [RAMP.subarray(0, 20), "the file is damaged or cut short"],
    [noise.subarray(0, noise.length / 2), "the file is damaged or cut short"],
  ];
  const decodes = await page.evaluateHandle(() => {
    const [counter, real] = [{ count: 0 }, createImageBitmap];
    return (
      Object.assign(window, {
        createImageBitmap: (...args: Parameters<typeof real>) => (counter.count++, real(...args)),
      }) && counter
    );
  });
  server.files["/main.lua"] = squareScript(`texture = "a.png"`);
  for (const [file, message] of failures) {
    server.files["/a.png"] = file;
    const failure = await page.evaluate(() =>
      failureOf(() => colorOf("main.lua", {}, { limits: { image_side: 100, image_bytes: 32768 } })),
    );
    expect(failure).toContain(`can't use 'a.png': ${message}`);
  }
  expect(await decodes.evaluate(({ count }) => count)).toBe(1);
});

test("images that a script only names take nothing from its limit", async ({ page, server }) => {
  const unused = Array.from({ length: 20 }, (_, index) => `unused${index}.png`);
  for (const name of [...unused, "used.png"]) server.files[`/${name}`] = filled(GREEN, 32);
  server.files["/main.lua"] = squareScript(`texture = "used.png"`, `local unused = { "${unused.join('", "')}" }`);
  expect(await page.evaluate(() => colorOf("main.lua", {}, { limits: { image_bytes: 3 * 4096 } }))).toEqual(GREEN);
});
