// Packs from the command, and zips that people have made.

import { readFileSync } from "node:fs";

import { type Zippable, zipSync } from "fflate";

import { BLUE, expect, GREEN, repository, runCommand, squareScript, test } from "./support/index.ts";
import { filled } from "./support/pictures.ts";

const text = (script: string) => Buffer.from(script);
const SCRIPT = text(squareScript(`texture = require "Look"`));
const EFFECT = { "main.lua": SCRIPT, "look.lua": text(`return "art/GREEN.png"`), "Art/green.png": filled(GREEN) };

test("a pack from the command plays as its script does, from a URL, a file or bytes", async ({
  page,
  server,
}, info) => {
  runCommand("pack", repository("scripts/spell.lua"), "-o", info.outputPath("spell.zip"));
  server.files["/spell"] = readFileSync(info.outputPath("spell.zip"));
  const [fromScript, ...fromPacks] = await page.evaluate(async () => {
    const [gl, blob, pictures] = [newContext(128, 128), await (await fetch("spell")).blob(), [] as string[]];
    for (const source of [
      "scripts/spell.lua",
      "spell",
      URL.createObjectURL(blob),
      new File([blob], "spell.zip"),
      await blob.arrayBuffer(),
    ]) {
      const runtime = await newRuntime();
      runtime.setContext(gl);
      (await runtime.load(source)).play(64, 64, { scale: 0.2, seed: 1 });
      runtime.update(0.25);
      drawn(gl, () => runtime.draw());
      pictures.push((gl.canvas as HTMLCanvasElement).toDataURL());
      runtime.dispose();
    }
    return pictures;
  });
  expect(fromScript?.length).toBeGreaterThan(3000);
  expect(fromPacks).toEqual(Array(4).fill(fromScript));
});

test("a zip that was made by hand is taken as a folder, in any letter case", async ({ page, server }) => {
  const windows = Object.fromEntries(Object.entries(EFFECT).map(([path, file]) => [path.replace("/", "\\"), file]));
  const zips = [
    zipSync(EFFECT),
    zipSync(EFFECT, { level: 0 }),
    zipSync(windows),
    zipSync({ "My effect": { ...EFFECT, ".DS_Store": text("") }, __MACOSX: { "._main.lua": text("") } }),
  ];
  for (const zip of zips) {
    server.files["/mod.zip"] = zip;
    expect(await page.evaluate(() => colorOf("mod.zip"))).toEqual(GREEN);
  }
  server.files["/mod.zip"] = zipSync({
    ...EFFECT,
    "blue.lua": text(squareScript(`texture = "square", color = "#0000ff"`)),
  });
  expect(await page.evaluate(() => failureOf(() => colorOf("mod.zip")))).toContain("'script': blue.lua, main.lua");
  expect(await page.evaluate(() => colorOf("mod.zip", { script: "blue.lua" }))).toEqual(BLUE);
  expect(server.requests.filter((path) => /\.(lua|png)$/.test(path))).toEqual([]);
});

/** A zip of one script, with a 32-bit field of the script's entry in the directory changed. */
function tampered(offset: number, value: number, script: Uint8Array = SCRIPT): Buffer {
  const zip = Buffer.from(zipSync({ "main.lua": script }));
  zip.writeUInt32LE(value, zip.lastIndexOf("PK\x01\x02") + offset);
  return zip;
}

test("a zip that is damaged, too large or leads out of itself is refused", async ({ page, server }) => {
  const many: Zippable = Object.fromEntries(Array.from({ length: 4097 }, (_, index) => [`${index}.txt`, text("")]));
  const refusals: [Uint8Array, string][] = [
    [text("not a zip"), "can't open mod.zip: it is not a whole zip file"],
    [zipSync(EFFECT).slice(0, -30), "it is not a whole zip file"],
    [zipSync({ "notes.txt": text("") }), "there is no effect's script at its top"],
    [zipSync({ "../main.lua": SCRIPT }), 'its path "../main.lua" leads out of it'],
    [zipSync({ "main.lua": [SCRIPT, { os: 3, attrs: 0o120777 << 16 }] }), "is a symbolic link"],
    [zipSync(many), "more than the limit of 4096 files"],
    [tampered(24, 300 * 2 ** 20), "larger than the limit of 256 MiB"],
    [tampered(24, 100, new Uint8Array(2 ** 24)), "mod.zip/main.lua: can't read 'main.lua': it is damaged"],
    [tampered(16, 0), "can't read 'main.lua': it is damaged"],
    [tampered(8, 1), "it is encrypted"],
    [zipSync({ "main.lua": SCRIPT, "looks.lua": text("return 1") }), "several effects"],
    [
      zipSync({ "main.lua": text(squareScript(`texture = "gren.png"`)), "green.png": filled(GREEN) }),
      "did you mean 'green.png'?",
    ],
  ];
  for (const [zip, message] of refusals) {
    server.files["/mod.zip"] = zip;
    expect(await page.evaluate(() => failureOf(() => colorOf("mod.zip")))).toContain(message);
  }
});
