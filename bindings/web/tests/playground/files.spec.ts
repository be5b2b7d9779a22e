// Files go in and out: images, scripts, packs, other tools' effects, GIFs and sheets.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

import { unzipSync, zipSync } from "fflate";
import { PNG } from "pngjs";

import { repository, runCommand } from "../support/index.ts";
import { differing, png } from "../support/pictures.ts";
import { expect, SQUARES, test } from "./support.ts";

const GREEN = png(2, 2, () => [0, 255, 0, 255]);
const WHITE_SQUARES = SQUARES.replace("#ff0000", "#ffffff");

function scratch(name: string): string {
  mkdirSync(test.info().outputDir, { recursive: true });
  return test.info().outputPath(name);
}

test("a dropped image or atlas becomes the open emitter's texture", async ({ playground }) => {
  await playground.visitWith(WHITE_SQUARES);
  await playground.area("Restart");
  await playground.drop(playground.canvas, { "Green Leaf.PNG": GREEN });
  await expect(playground.code).toContainText('texture = "images/Green Leaf.PNG"');
  await playground.expectColor([0, 255, 0]);

  const atlas = { frames: [{ frame: { x: 0, y: 0, w: 2, h: 2 } }], meta: { image: "blue.png" } };
  await playground.drop(playground.code, {
    "a.json": JSON.stringify(atlas),
    "blue.png": png(2, 2, () => [0, 0, 255, 255]),
  });
  await expect(playground.code).toContainText('texture = "images/a.json"');
  await playground.expectColor([0, 0, 255]);

  await playground.drop(playground.canvas, { "broken.png": "not a picture" });
  await expect.poll(() => playground.words()).toContain("Can't add broken.png: it is not a PNG or JPEG image");
  await expect(playground.code).toContainText('texture = "images/a.json"');
});

test("a module that the effect is missing goes where the effect looks for it", async ({ playground }) => {
  await playground.visitWith(SQUARES.replace('"#ff0000"', 'require "parts.tint"'));
  await expect(playground.page.locator("#problem")).toContainText("can't find 'parts/tint.lua'");
  await playground.drop(playground.code, { "tint.lua": 'return "#0000ff"' });
  await playground.expectColor([0, 0, 255]);
  await expect(playground.page.getByRole("tab", { name: "parts/tint.lua" })).toBeVisible();
  await expect(playground.ownEffects).toHaveText(["mine"]);
});

test("a script in UTF-16 with Windows line endings keeps both through a drag", async ({ playground }) => {
  const saved = (text: string) => Buffer.from(`\ufeff-- été\n${text}`.replaceAll("\n", "\r\n"), "utf16le");
  await playground.visit("#gallery=snow");
  await playground.choose({ "OLD.LUA": saved(SQUARES) });
  await expect.poll(() => playground.text()).toBe(`-- été\n${SQUARES}`);
  await playground.drag("200", 40);
  await expect(playground.code).not.toContainText("SIZE = 200");
  const dragged = (await playground.text()).replace("-- été\n", "");
  expect(await playground.download(() => playground.menu("Download the script"))).toEqual({
    name: "OLD.LUA",
    bytes: saved(dragged),
  });
});

test("packs go between the playground and the command", async ({ playground }) => {
  runCommand("pack", repository("scripts/fountain.lua"), "-o", scratch("from.zip"));
  await playground.visit("#gallery=snow");
  await playground.choose({ "from.zip": readFileSync(scratch("from.zip")) });
  await expect(playground.ownEffects).toHaveText(["fountain"]);
  await expect(playground.page.getByRole("tab")).toHaveText(["fountain.lua", "lib/fit.lua"]);
  await playground.code.click();
  await playground.page.keyboard.press("ControlOrMeta+Home");
  await playground.page.keyboard.insertText("-- edited\n");

  const { name, bytes } = await playground.download(() => playground.menu("Download a pack"));
  const [before, after] = [unzipSync(readFileSync(scratch("from.zip"))), unzipSync(bytes)];
  const script = new Uint8Array([...Buffer.from("-- edited\n"), ...before["fountain.lua"]!]);
  expect([name, after]).toEqual(["fountain.zip", { ...before, "fountain.lua": script }]);
  writeFileSync(scratch("to.zip"), bytes);
  runCommand("check", scratch("to.zip"));
});

test("a zip of a folder gives each of its effects, and a bad zip gives its cause", async ({ playground }) => {
  const script = Buffer.from(SQUARES);
  await playground.visit("#gallery=snow");
  await playground.choose({ "Mod.ZIP": zipSync({ "mod/a.lua": script, "mod/b.lua": script }) });
  await expect(playground.ownEffects).toHaveCount(2);
  await playground.expectColor([255, 0, 0]);
  await playground.choose({ "cut.zip": zipSync({ "a.lua": script }).slice(0, 60) });
  await expect(playground.notice("Can't open cut.zip: it is not a whole zip file")).toBeVisible();
  await expect(playground.ownEffects).toHaveCount(2);
});

const value = (low: number) => `lowMin: ${low}\nlowMax: ${low}\n`;
const scaled = (high: number) =>
  `${value(0)}highMin: ${high}\nhighMax: ${high}\nrelative: false\nscalingCount: 1\nscaling0: 1\ntimelineCount: 1\ntimeline0: 0\n`;
const GDX_SECTIONS = {
  ...Object.fromEntries(
    ["Delay", "Life Offset", "X Offset", "Y Offset", "Velocity", "Angle", "Rotation", "Wind", "Gravity"].map((name) => [
      name,
      "active: false\n",
    ]),
  ),
  Duration: value(3000),
  Count: "min: 0\nmax: 200\n",
  Emission: scaled(20),
  Life: scaled(2000),
  "Spawn Shape": "shape: point\n",
  "Spawn Width": scaled(0),
  "Spawn Height": scaled(0),
  Scale: scaled(30),
  Tint: "colorsCount: 3\ncolors0: 1\ncolors1: 1\ncolors2: 1\ntimelineCount: 1\ntimeline0: 0\n",
  Transparency: scaled(1),
  Options: "attached: false\ncontinuous: true\naligned: false\nadditive: true\n",
  "Image Path": "C:\\Art\\Leaf.PNG\n",
};
const IMPORTS = {
  "spray.pex": `<particleEmitterConfig><texture name="leaf.png"/><maxParticles value="40"/><particleLifeSpan value="2"/>
    <speed value="100"/><startParticleSize value="30"/><duration value="-1"/></particleEmitterConfig>`,
  "spray.PLIST": `<plist version="1.0"><dict><key>maxParticles</key><real>40</real><key>particleLifespan</key><real>2</real>
    <key>startParticleSize</key><real>30</real><key>textureFileName</key><string>leaf.png</string></dict></plist>`,
  "spray.p": `spray\n${Object.entries(GDX_SECTIONS)
    .map(([title, text]) => `- ${title} -\n${text}`)
    .join("")}`,
};

test("each format is imported as the command imports it", async ({ playground }) => {
  await playground.visit("#gallery=snow");
  writeFileSync(scratch("leaf.png"), GREEN);
  for (const [index, [name, text]] of Object.entries(IMPORTS).entries()) {
    writeFileSync(scratch(name), text);
    runCommand("import", scratch(name), "-o", scratch(`${index}/spray.lua`));
    await playground.choose({ [name]: text, "leaf.png": GREEN });
    await expect(playground.ownEffects).toHaveCount(index + 1);
    await expect(playground.code).toContainText(name);
    const pack = Object.entries(unzipSync((await playground.download(() => playground.menu("Download a pack"))).bytes));
    expect(pack).toHaveLength(2);
    for (const [path, bytes] of pack) expect(Buffer.from(bytes)).toEqual(readFileSync(scratch(`${index}/${path}`)));
  }
  await playground.choose({
    "up.pex": IMPORTS["spray.pex"].replace("<speed", '<angle value="90"/><speed'),
    "leaf.png": GREEN,
  });
  await expect(playground.code).toContainText(/direction = math/);
  await playground.button("Flip y").last().click();
  await expect(playground.code).toContainText(/direction = (-math|math.rad\(-)/);
  await playground.choose({ "alone.pex": IMPORTS["spray.pex"] });
  await expect(playground.notice(/alone\.pex: .*leaf\.png/)).toBeVisible();
  await playground.choose({ "bad.pex": IMPORTS["spray.pex"].replace('"100"', '"fast"') });
  await expect(playground.notice(/Can't import bad\.pex: .*speed/)).toBeVisible();
});

test("a GIF has the effect's motion, and can be cancelled", async ({ playground }) => {
  await playground.visitWith(SQUARES.replace("burst = 3", "burst = 3, speed = 200, direction = 0"));
  await playground.menu("Export a GIF");
  await playground.press("Cancel");
  await playground.menu("Export a GIF");
  const { name, bytes } = await playground.download(() => playground.press("Download"));
  const found = await playground.page.evaluate(async (base64) => {
    const data = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    const decoder = new ImageDecoder({ type: "image/gif", data });
    await decoder.tracks.ready;
    const frames = decoder.tracks.selectedTrack!.frameCount;
    const reds = [];
    for (const frameIndex of [0, frames - 1]) {
      const context = new OffscreenCanvas(640, 360).getContext("2d")!;
      context.drawImage((await decoder.decode({ frameIndex })).image, 0, 0);
      reds.push([320, 520].map((x) => context.getImageData(x, 180, 1, 1).data[0]));
    }
    return { frames, reds };
  }, bytes.toString("base64"));
  expect({ name, ...found }).toEqual({
    name: "mine.gif",
    frames: 50,
    reds: [
      [255, 0],
      [0, 255],
    ],
  });
});

test("a sheet, with its bloom, is what the command renders", async ({ playground }) => {
  const script = `return fx.effect {
    fx.emitter { rate = 8, lifetime = 2, speed = 120, direction = -1, spread = 1, size = 60, intensity = 3, color = "#ff8020" },
    preview = { bloom = 1 },
  }`;
  writeFileSync(scratch("mine.lua"), script);
  const flags = ["--sheet=8x4", "--size=512x512", "--scale=0.25", "--time=2", "--seed=0"];
  runCommand("render", scratch("mine.lua"), "-o", scratch("wanted.png"), ...flags);
  await playground.visitWith(script);
  await playground.menu("Export a sheet");
  const made = PNG.sync.read((await playground.download(() => playground.press("Download"))).bytes);
  const wanted = PNG.sync.read(readFileSync(scratch("wanted.png")));
  const overBlack = ({ data }: PNG) => data.map((byte, at) => (byte * data[at | 3]!) / 255);
  expect([made.width, made.height]).toEqual([wanted.width, wanted.height]);
  const drawn = differing(overBlack(wanted), new Uint8Array(wanted.data.length), 8);
  expect(drawn).toBeGreaterThan(10_000);
  expect(differing(overBlack(made), overBlack(wanted), 8)).toBeLessThan(drawn / 100);
});
