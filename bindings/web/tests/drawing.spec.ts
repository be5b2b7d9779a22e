// Drawing into a host's own context.

import { BLUE, expect, GREEN, GREY, RED, test, WHITE } from "./support/index.ts";

test("layers and lone instances are drawn in the host's order, with its tint", async ({ page }) => {
  const colors = await page.evaluate(async () => {
    const [runtime, gl] = [await newRuntime(), newContext(64, 64)];
    runtime.setContext(gl);
    play(runtime, `return ${square("color = '#ff0000'")}`, { layer: -1 });
    const green = play(runtime, `return ${square("color = '#00ff00'")}`);
    const alone = play(runtime, `return ${square()}`);
    alone.setDrawnAlone(true);
    return [
      () => runtime.draw(),
      () => runtime.draw(undefined, { highest: -0.5 }),
      () => runtime.draw(undefined, { lowest: 1, highest: Infinity }),
      () => alone.draw(),
      () => alone.draw(undefined, { tint: [0, 0, 1, 1] }),
      () => (green.setLayerOffset(-2), runtime.draw()),
      () => (alone.setVisible(false), alone.draw()),
    ].map((draw) => drawn(gl, draw));
  });
  expect(colors).toEqual([GREEN, RED, GREY, WHITE, BLUE, RED, GREY]);
});

test("the bounds are the canvas, then follow the first camera, unless they are given", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const runtime = await newRuntime();
    runtime.setContext(newContext(64, 48));
    const { ask, instance } = probe(runtime, "{ e.bounds.left, e.bounds.top, e.bounds.right, e.bounds.bottom }");
    const [world, minimap] = [moonspark.orthographic(128, 256, 256, 512), moonspark.orthographic(0, 0, 4096, 4096)];
    return [
      () => {},
      () => (instance.draw(minimap), runtime.draw(world), runtime.draw(minimap)),
      () => runtime.draw(new Float32Array(16)),
      () => (runtime.setBounds([1, 2, 3, 4]), runtime.draw(world)),
      () => (runtime.setBounds(null), runtime.draw()),
    ].map((change) => (change(), ask()));
  });
  const world = [128, 256, 256, 512];
  expect(seen).toEqual(
    [[0, 0, 64, 48], world, world, [1, 2, 3, 4], [0, 0, 64, 48]].map((sides) => sides.map((it) => expect.closeTo(it))),
  );
});

test("what is out of view takes no draw, and may pause", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const runtime = await newRuntime();
    runtime.setContext(newContext(64, 64));
    const instance = runtime.loadText("return fx.emitter { rate = 60, lifetime = 0.1 }").play(900, 32);
    instance.setPausedOutOfView(10);
    const frame = () => {
      const before = instance.time;
      runtime.update(0.25);
      runtime.draw();
      return { isPlaying: instance.time !== before, drawCalls: runtime.drawCalls };
    };
    const waiting = (frame(), frame(), frame());
    runtime.setView([0, 0, 1000, 64]);
    const viewed = frame();
    runtime.setView(null);
    instance.setPosition(32, 32);
    return [waiting, viewed, frame()];
  });
  expect(seen).toEqual([
    { isPlaying: false, drawCalls: 0 },
    { isPlaying: true, drawCalls: 0 },
    { isPlaying: true, drawCalls: 1 },
  ]);
});

test("instances that overlap share draws in emitter order", async ({ page }) => {
  const calls = await page.evaluate(async () => {
    const runtime = await newRuntime();
    runtime.setContext(newContext(64, 64));
    const effect = runtime.loadText(
      `return fx.effect { ${square("name = 'a'")}, ${square("name = 'b', blend = 'multiply'")} }`,
    );
    for (let count = 0; count < 5; count++) effect.play(32, 32);
    runtime.update(0.05);
    return (["played", "emitter"] as const).map(
      (order) => (runtime.setDrawOrder(order), runtime.draw(), runtime.drawCalls),
    );
  });
  expect(calls).toEqual([10, 2]);
});

/** A green square with a glow, and a small square at 4, 4 that shows the scene from the green square's middle. */
const SCENE = `return fx.effect {
  fx.emitter { name = "green", burst = 1, lifetime = 99, texture = "square", size = 16, color = "#00ff00", glow = 0.01 },
  fx.emitter { name = "lens", burst = 1, lifetime = 99, size = 8, shape = fx.line(-28, -28, -28, -28),
    pixel = function(s) return s:scene(28, 28) end } }`;

test("a rule reads the scene from every kind of canvas and framebuffer", async ({ page }) => {
  const colors = await page.evaluate(async (script) => {
    const [runtime, colors] = [await newRuntime(), [] as number[][]];
    play(runtime, script);
    for (const attributes of [{}, { alpha: false }, { antialias: true }, { antialias: true, alpha: false }]) {
      const gl = newContext(64, 64, attributes);
      runtime.setContext(gl);
      colors.push(drawn(gl, () => runtime.draw(), 4, 4));
    }
    const gl = newContext(64, 64);
    runtime.setContext(gl);
    const target = (format: number, samples: number) => {
      const framebuffer = gl.createFramebuffer();
      gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      const storage = gl.createRenderbuffer();
      gl.bindRenderbuffer(gl.RENDERBUFFER, storage);
      gl.renderbufferStorageMultisample(gl.RENDERBUFFER, samples, format, 64, 64);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, storage);
      return framebuffer;
    };
    for (const [format, samples] of [
      [gl.RGBA8, 0],
      [gl.RGBA8, 4],
      [gl.SRGB8_ALPHA8, 0],
    ] as const) {
      const resolved = target(format, 0);
      target(format, samples);
      runtime.draw();
      gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, resolved);
      gl.blitFramebuffer(0, 0, 64, 64, 0, 0, 64, 64, gl.COLOR_BUFFER_BIT, gl.NEAREST);
      gl.bindFramebuffer(gl.FRAMEBUFFER, resolved);
      colors.push(pixelAt(gl, 4, 4).slice(0, 3));
    }
    return colors;
  }, SCENE);
  expect(colors).toEqual(Array(7).fill(GREEN));
});

test("a draw leaves every piece of the host's state as it was, and is not upset by it", async ({ page }) => {
  // Trying every constant as a parameter logs warnings, so this test asks the context for its errors.
  page.removeAllListeners("console");
  const { changed, asked, colors } = await page.evaluate(async (script) => {
    const [runtime, gl] = [await newRuntime(), newContext(64, 64)];
    runtime.setContext(gl);
    const pixels = Uint8Array.of(255, 0, 0, 255, 0, 0, 255, 128);
    const textured = runtime.loadText(`return ${square("scale = 0.25, filter = 'nearest'")}`).play(56, 48);
    textured.setTexture("main", runtime.createTexture({ width: 1, height: 2, data: pixels }));
    play(runtime, script);
    // The renderer turns extensions on, and those add parameters.
    runtime.draw(undefined, { lowest: 9 });
    runtime.setContext(gl);
    drawn(gl, () => {});

    for (let unit = 0; unit < 16; unit++) {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
      gl.bindSampler(unit, gl.createSampler());
      gl.bindBufferBase(gl.UNIFORM_BUFFER, unit, gl.createBuffer());
      gl.bufferData(gl.UNIFORM_BUFFER, 1024, gl.STATIC_DRAW);
      if (unit % 2)
        gl.bindBufferRange(gl.UNIFORM_BUFFER, unit, gl.getParameter(gl.UNIFORM_BUFFER_BINDING) as WebGLBuffer, 256, 64);
    }
    gl.activeTexture(gl.TEXTURE3);
    gl.bindVertexArray(gl.createVertexArray());
    for (const target of [gl.ARRAY_BUFFER, gl.ELEMENT_ARRAY_BUFFER, gl.PIXEL_UNPACK_BUFFER])
      gl.bindBuffer(target, gl.createBuffer());
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, gl.createFramebuffer());
    for (const name of [
      gl.UNPACK_FLIP_Y_WEBGL,
      gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL,
      gl.UNPACK_ALIGNMENT,
      gl.UNPACK_SKIP_ROWS,
    ])
      gl.pixelStorei(name, 1);
    for (const capability of [gl.CULL_FACE, gl.SCISSOR_TEST, gl.SAMPLE_ALPHA_TO_COVERAGE]) gl.enable(capability);
    gl.cullFace(gl.FRONT_AND_BACK);
    gl.scissor(0, 0, 64, 62);
    gl.blendFuncSeparate(gl.DST_COLOR, gl.SRC_ALPHA, gl.ZERO, gl.DST_ALPHA);
    gl.blendEquation(gl.FUNC_SUBTRACT);
    gl.blendColor(0.25, 0.5, 0.75, 1);
    gl.colorMask(true, true, true, false);

    const constants = Object.entries(WebGL2RenderingContext).filter(([, value]) => typeof value === "number") as [
      string,
      number,
    ][];
    const parameters = constants.filter(([, name]) => (gl.getParameter(name), gl.getError() === gl.NO_ERROR));
    const state = () => {
      const all = new Map(parameters.map(([key, name]) => [key, gl.getParameter(name) as unknown]));
      for (let unit = 0; unit < 16; unit++) {
        gl.activeTexture(gl.TEXTURE0 + unit);
        for (const name of [gl.TEXTURE_BINDING_2D, gl.SAMPLER_BINDING])
          all.set(`${name} of ${unit}`, gl.getParameter(name));
        for (const name of [gl.UNIFORM_BUFFER_BINDING, gl.UNIFORM_BUFFER_START, gl.UNIFORM_BUFFER_SIZE]) {
          all.set(`${name} of ${unit}`, gl.getIndexedParameter(name, unit));
        }
      }
      gl.activeTexture(all.get("ACTIVE_TEXTURE") as number);
      return all;
    };
    const before = state();
    runtime.draw();
    const plain = (value: unknown) =>
      Array.isArray(value) || ArrayBuffer.isView(value) ? (value as number[]).join() : value;
    const changed = [...state()].filter(([key, value]) => plain(value) !== plain(before.get(key))).map(([key]) => key);
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, null);
    const colors = [
      [4, 4],
      [4, 1],
      [56, 44],
      [56, 52],
    ].map(([x = 0, y = 0]) => pixelAt(gl, x, y).slice(0, 3));
    return { changed: gl.getError() ? ["an error"] : changed, asked: parameters.length, colors };
  }, SCENE);
  expect(asked).toBeGreaterThan(100);
  expect(changed).toEqual([]);
  expect(colors).toEqual([GREEN, GREY, RED, [51, 51, 179].map((part) => expect.closeTo(part, -0.5))]);
});

test("effects play on through a lost context, and are drawn again after it", async ({ page }) => {
  const seen = await page.evaluate(async (script) => {
    const [runtime, gl] = [await newRuntime(), newContext(64, 64)];
    const loser = gl.getExtension("WEBGL_lose_context")!;
    const event = (type: string) =>
      new Promise((happened) => gl.canvas.addEventListener(type, () => setTimeout(happened), { once: true }));
    runtime.setContext(gl);
    const instance = play(runtime, script);
    const colors = [drawn(gl, () => runtime.draw(), 4, 4)];
    for (let turn = 0; turn < 2; turn++) {
      loser.loseContext();
      runtime.draw();
      await event("webglcontextlost");
      runtime.update(0.25);
      runtime.draw();
      loser.restoreContext();
      await event("webglcontextrestored");
      colors.push(drawn(gl, () => runtime.draw(), 4, 4));
    }
    return { colors, time: instance.time };
  }, SCENE);
  expect(seen).toEqual({ colors: [GREEN, GREEN, GREEN], time: expect.closeTo(0.55, 1) });
});
