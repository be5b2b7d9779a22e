// What a game is told of its mistakes, and of a browser that lacks something.

import { expect, test } from "./support/index.ts";

/** JavaScript that may use `runtime`, `other`, `effect`, `instance`, `tiles` and `texture`, and what it fails with. */
const MISTAKES = {
  "moonspark.createRuntime({ steprate: 30 })":
    "TypeError: the settings can't have 'steprate'; the choices are seed, stepRate,",
  "moonspark.createRuntime({ stepRate: 0 })": "RangeError: stepRate must be from 1 to 10000, not 0",
  "moonspark.createRuntime({ seed: 0.5 })": "RangeError: the seed must be a whole number, not 0.5",
  "moonspark.createRuntime({ limits: { particles: -1 } })": "the limit 'particles' must be from 0 to 1e15, not -1",
  "moonspark.createPlayer(document.querySelector('#none'))": "createPlayer's canvas must be a canvas element, not null",
  "moonspark.createPlayer(document.createElement('canvas'), { background: 'rde' })":
    'must be a colour such as "#101018", not "rde"',
  "runtime.load()": "load's source must be a URL, the bytes of a pack, or an imported script, not undefined",
  "runtime.load('-- Fire.\\nreturn fx.emitter {}')": "for the text of a script, use loadText",
  "runtime.load('a/fire.lua', { root: 'b' })": "is outside of the root folder",
  "runtime.loadText('return fx.emitter { sise = 1 }', 'a.lua')":
    "ScriptError: a.lua:1: unknown key 'sise'; did you mean 'size'?",
  "runtime.loadText('return require \"wind\"')": "can't find 'wind.lua'",
  "runtime.setFile('a.lua')": "setFile's contents must be a string, bytes or null, not undefined",
  "runtime.update()": "TypeError: update's seconds must be a number, not undefined",
  "runtime.update(NaN)": "RangeError: update's seconds must be a finite number, not NaN",
  "runtime.on('finished', () => {})": 'must be one of "signal", "finish",',
  "runtime.on('finish')": "a listener must be a function, not undefined",
  "runtime.setQuality(2)": "the quality must be from 0 to 1, not 2",
  "runtime.share('a', new Map())": "an effect takes only plain data, not an instance of Map",
  "runtime.share('a', { x: NaN })": "a shared value's numbers must be finite",
  "{ const loop = []; loop.push(loop); runtime.share('a', loop) }": "holds itself, or is nested too deep",
  "runtime.shareField('a', 2, 2, [0, 0, 1, 1], [1, 2, 3])": "needs 1 to 4 values for each, not 3 in all",
  "runtime.addCollider({ kind: 'box' })": 'a shape\'s kind must be one of "rectangle", "circle",',
  "runtime.addCollider({ kind: 'circle', x: 0, y: 0, r: 1 })": "can't have 'r'; the choices are kind, x, y, radius,",
  "runtime.addCollider({ kind: 'line', points: [0, 0, 1] })": "must be pairs of x and y, not an array of 3",
  "runtime.addCollider({ kind: 'line', points: [{ x: 0, y: 0 }] })": "item 0 of a collider's points must be a number",
  "tiles.setTile(2, 0, true)": "tile",
  "runtime.createTexture(new Image())": "createTexture's image has no pixels",
  "runtime.createTexture({ width: 2, height: 2, data: new Uint8Array(4) })": "4 bytes are not a 2 × 2 RGBA image",
  "runtime.restore(texture)": "the snapshot must be a snapshot from createSnapshot",
  "runtime.draw()": "there is no context to draw into",
  "runtime.draw([1, 0, 0, 1, 0, 0])": "draw's matrix must be an array of 16 numbers, not an array of 6",
  "runtime.setContext(document.createElement('canvas').getContext('webgl'))":
    "not an instance of WebGLRenderingContext",
  "effect.play({ x: 1, y: 2 })": "play's x must be a number, not an object",
  "effect.play(0, 1e39)": "play's y must be a finite number",
  "effect.play(0, 0, { layer: 0.5 })": "play's layer must be a whole number",
  "effect.play(0, 0, { params: { tnt: 1 } })": "unknown param 'tnt'; did you mean 'tint'?",
  "instance.moveTo('1', 2)": 'moveTo\'s x must be a number, not "1"',
  "instance.setVisible(0)": "setVisible's isVisible must be true or false, not 0",
  "instance.setTimeScale(-1)": "a time scale must be from 0 to 16",
  "instance.set('tint')": "the param 'tint' must be a value, or null for its default, not undefined",
  "instance.set('tint', [255, 0, 0])": "the parts of a colour are from 0 to 1",
  "instance.get('wind')": "unknown param 'wind'; the choices are tint",
  "instance.setTexture('mian', texture)": "did you mean 'main'?",
  "instance.setTexture('main', other.createTexture(new ImageData(1, 1)))": "the texture is another runtime's",
  "(texture.dispose(), instance.setTexture('main', texture))": "the texture has been disposed of",
  "{ const gone = runtime.loadText('return fx.emitter {}'); gone.dispose(); gone.play(0, 0) }":
    "the effect has been disposed of",
  "(other.dispose(), other.dispose(), other.load('a.lua'))": "the runtime has been disposed of",
};

test("each mistake is named, and the runtime plays on", async ({ page }) => {
  const { failures, stats } = await page.evaluate(async (codes) => {
    const [runtime, other] = [await newRuntime(), await newRuntime()];
    const instance = play(runtime, `return fx.effect { params = { tint = "#ffffff" }, ${square("name = 'main'")} }`);
    const tiles = runtime.addCollider({ kind: "tiles", x: 0, y: 0, tileWidth: 1, rows: ["##"] });
    const texture = runtime.createTexture(new ImageData(1, 1));
    Object.assign(window, { runtime, other, effect: instance.effect, instance, tiles, texture });
    const failures = [];
    for (const code of codes) failures.push([code, await failureOf(() => window.eval(code) as unknown)]);
    runtime.step();
    return { failures, stats: runtime.getStats() };
  }, Object.keys(MISTAKES));
  expect(failures).toEqual(Object.entries(MISTAKES).map(([code, text]) => [code, expect.stringContaining(text)]));
  expect(stats).toMatchObject({ instances: 1, particles: 1 });
});

test("a browser that lacks a feature of WebAssembly is told which, before any download", async ({ page, server }) => {
  const failures = await page.evaluate(async () => {
    const failures = [];
    for (const refused of [0xfd, 0x1f]) {
      WebAssembly.validate = (bytes) => !(bytes as Uint8Array).includes(refused);
      failures.push(await failureOf(moonspark.createRuntime));
    }
    Object.assign(window, { WebAssembly: undefined });
    return [...failures, await failureOf(moonspark.createRuntime)];
  });
  expect(failures).toEqual(
    ["WebAssembly's SIMD", "WebAssembly's exception handling", "WebAssembly"].map((feature) =>
      expect.stringContaining(`UnsupportedError: Moonspark needs ${feature}, which this browser lacks`),
    ),
  );
  expect(server.requests.filter((path) => path.endsWith(".wasm"))).toEqual([]);
});

test("a canvas with no WebGL 2 is named", async ({ page }) => {
  const failure = await page.evaluate(() => {
    const canvas = document.createElement("canvas");
    canvas.getContext("2d");
    return failureOf(() => moonspark.createPlayer(canvas));
  });
  expect(failure).toContain("UnsupportedError: Moonspark needs WebGL 2");
});

test("a module that is missing is named, and can be given from elsewhere", async ({ page, server }) => {
  server.files["/dist/wasm/moonspark_bg.wasm"] = 404;
  server.folders["/elsewhere/"] = `${server.folders["/dist/"]}/wasm`;
  const [failure, count] = await page.evaluate(async () => {
    const failure = await failureOf(moonspark.createRuntime);
    await moonspark.init("/elsewhere/moonspark_bg.wasm");
    return [failure, play(await newRuntime(), `return ${square()}`).effect.runtime.particleCount];
  });
  expect([failure, count]).toEqual([expect.stringMatching(/404.*give its URL to init/), 1]);
});
