// An instance's options, controls, params, masks and textures.

import { BLUE, expect, GREEN, GREY, test, WHITE } from "./support/index.ts";

test("a script sees the options and the setters", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const lua = "{ e.x, e.y, e.rotation, e.scale, e.facing, e.bounds.right, e.seed }";
    const { ask, instance } = probe(await newRuntime(), lua, {
      rotation: 1,
      scale: 2,
      bounds: [0, 0, 70, 80],
      seed: 7n,
    });
    const first = ask();
    instance.setPosition(5, 6);
    instance.setRotation(0.5);
    instance.setScale(3);
    instance.setFlipped(true);
    instance.setBounds([1, 2, 3, 4]);
    const second = (ask(), ask());
    instance.moveTo(9, 10);
    return [first, second, (ask(), ask())];
  });
  expect(seen).toEqual([
    [32, 32, 1, 2, 1, 70, 7],
    [5, 6, 0.5, 3, -1, 3, 7],
    [9, 10, 0.5, 3, -1, 3, 7],
  ]);
});

test("a seed and a late start repeat an instance, which can be slowed and paused", async ({ page }) => {
  const { early, late, steps } = await page.evaluate(async () => {
    const runtime = await newRuntime();
    const effect = runtime.loadText("return fx.emitter { rate = 20, speed = fx.range(10, 90) }");
    const first = effect.play(0, 0, { seed: 7 });
    for (let step = 0; step < 30; step++) runtime.step();
    const second = effect.play(0, 0, { seed: 7, time: first.time });
    runtime.step();
    const [early, late] = [first.getExtent(), second.getExtent()];
    first.setPaused(true);
    second.setTimeScale(3);
    runtime.step();
    return { early, late, steps: [first, second].map(({ time = NaN }) => Math.round(60 * time)) };
  });
  expect(early).toHaveLength(4);
  expect([late, steps]).toEqual([early, [31, 34]]);
});

test("params are listed, set, read and reset", async ({ page }) => {
  const given = { wind: 7, isLit: false, tint: [0, 1, 0, 0.5], way: "s", pull: [3, 4], life: [5, 6] };
  const { params, set, reset, curve } = await page.evaluate(async (given) => {
    const instance = play(
      await newRuntime(),
      `return fx.effect { fx.emitter { rate = 1 }, params = {
      wind = { default = 2, min = -5, max = 5 }, isLit = true, tint = "#ff0000", way = { choices = { "n", "s" } },
      pull = { default = { 0, 9 }, kind = "pair" }, life = fx.range(1, 2), size = fx.curve(1, 2),
      hues = fx.range("#000000", "#ffffff"), fade = fx.gradient("#000000", "#ffffff") } }`,
      { params: given },
    );
    const names = Object.keys(given);
    const set = names.map((name) => instance.get(name));
    const reset = names.map((name) => (instance.set(name, null), instance.get(name)));
    instance.set("size", [3, 4, 5]);
    return { params: instance.effect.getParams(), set, reset, curve: instance.get("size") };
  }, given);
  const kinds = ["number", "boolean", "color", "choice", "pair", "range", "curve", "colorRange", "gradient"];
  expect(params.map(({ kind }) => kind)).toEqual(kinds);
  expect(params[0]).toEqual({ name: "wind", kind: "number", default: 2, min: -5, max: 5 });
  expect(params[3]).toEqual({ name: "way", kind: "choice", default: "n", choices: ["n", "s"] });
  expect([set, reset]).toEqual([Object.values(given), [2, true, [1, 0, 0, 1], "n", [0, 9], [1, 2]]]);
  expect(curve).toMatchObject({ values: [3, 4, 5] });
});

test("births fall on a mask, with or without its colours", async ({ page }) => {
  const colors = await page.evaluate(async () => {
    const [runtime, gl, image] = [await newRuntime(), newContext(64, 64), new ImageData(40, 40)];
    runtime.setContext(gl);
    image.data.set([0, 255, 0, 255]);
    const effect = runtime.loadText("return fx.emitter { burst = 50, lifetime = 9, texture = 'square', size = 8 }");
    return [runtime.createMask(image), runtime.createMask(image, { hasColors: true }), null].map((mask) => {
      runtime.removeAll();
      const instance = effect.play(32, 32);
      instance.setMask("main", runtime.createMask(new ImageData(4, 4)));
      instance.setMask("main", mask);
      runtime.update(0.05);
      return [drawn(gl, () => runtime.draw(), 12, 12), drawn(gl, () => runtime.draw())];
    });
  });
  expect(colors).toEqual([
    [WHITE, GREY],
    [GREEN, GREY],
    [GREY, WHITE],
  ]);
});

test("an emitter draws the game's canvas, image or bitmap, and then its own texture", async ({ page }) => {
  const colors = await page.evaluate(async () => {
    const [runtime, gl] = [await newRuntime(), newContext(64, 64)];
    runtime.setContext(gl);
    const canvas = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
    Object.assign(canvas.getContext("2d")!, { fillStyle: "blue" }).fillRect(0, 0, 8, 4);
    const image = Object.assign(new Image(100, 3), { src: canvas.toDataURL() });
    await image.decode();
    const instance = play(runtime, `return ${square()}`);
    return [canvas, image, await createImageBitmap(canvas), null].map((source) => {
      const texture = source && runtime.createTexture(source);
      instance.setTexture("main", texture);
      texture?.dispose();
      return [drawn(gl, () => runtime.draw(), 32, 22), drawn(gl, () => runtime.draw(), 32, 42)];
    });
  });
  expect(colors).toEqual([
    [BLUE, GREY],
    [BLUE, GREY],
    [BLUE, GREY],
    [WHITE, WHITE],
  ]);
});

test("events for a paused instance are dropped once its queue is full", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const [runtime, log] = [await newRuntime({ limits: { queued_events: 2 } }), [] as string[]];
    runtime.on("log", ({ level, message }) => log.push(`${level}: ${message}`));
    const instance = play(runtime, `return ${square()}`);
    instance.setPaused(true);
    return [[1, 2, 3].map(() => instance.send("hit")), log];
  });
  expect(seen).toEqual([[true, true, false], [expect.stringMatching(/^warn: .*queued_events/)]]);
});

test("an instance that is gone does nothing", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const runtime = await newRuntime();
    const instance = play(runtime, `return ${square()}`);
    const extent = instance.getExtent();
    instance.effect.dispose();
    instance.set("wind", 1);
    instance.setTexture("main", null);
    instance.stop();
    return [extent, instance.isActive, instance.time, instance.get("wind"), instance.send("hit"), instance.getExtent()];
  });
  const sides = [16, 16, 48, 48].map((side) => expect.closeTo(side, -1));
  expect(seen).toEqual([sides, false, undefined, undefined, false, undefined]);
});
