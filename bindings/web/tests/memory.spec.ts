// What the package frees, and the garbage that it makes.

import { expect, squareScript, test } from "./support/index.ts";
import { filled } from "./support/pictures.ts";

test("disposing frees the module's memory and the context's objects", async ({ page, server }) => {
  server.files["/big.png"] = filled([1, 2, 3], 256);
  server.files["/main.lua"] = squareScript(
    `texture = "big.png", glow = 1, pixel = function(s) return s:scene(1, 1) end`,
  );
  const { growth, made, kept } = await page.evaluate(async () => {
    const gl = newContext(16, 16);
    const objects = new Set<unknown>();
    const methods = gl as unknown as Record<string, (argument: unknown) => unknown>;
    let made = 0;
    for (const kind of ["Buffer", "Texture", "Sampler", "Framebuffer", "VertexArray", "Program", "Shader"]) {
      const [create, remove] = [methods[`create${kind}`]!.bind(gl), methods[`delete${kind}`]!.bind(gl)];
      methods[`create${kind}`] = (type) => (made++, [...objects.add(create(type))].at(-1));
      methods[`delete${kind}`] = (object) => (objects.delete(object), remove(object));
    }
    const image = new ImageData(256, 256);
    image.data.fill(255);
    async function live(draws: boolean) {
      const runtime = await newRuntime();
      runtime.setContext(gl);
      const effect = await runtime.load("main.lua");
      effect.play(8, 8).setMask("main", runtime.createMask(image));
      runtime.createTexture(image);
      await effect.reload();
      await failureOf(() => runtime.loadText(`return +${" ".repeat(2 ** 18)}`));
      await failureOf(() => runtime.share("faulty", [" ".repeat(2 ** 18), Symbol() as never]));
      runtime.update(0.05);
      runtime.createSnapshot();
      if (draws) runtime.draw();
      runtime.dispose();
    }
    for (let turn = 0; turn < 5; turn++) await live(turn < 2);
    const url = "/dist/wasm/moonspark.js";
    const { memory } = await ((await import(url)) as typeof import("../src/wasm/moonspark.js")).default();
    const before = memory.buffer.byteLength;
    for (let turn = 0; turn < 40; turn++) await live(false);
    return { growth: memory.buffer.byteLength - before, made, kept: objects.size };
  });
  expect(made).toBeGreaterThan(40);
  expect(kept).toBe(0);
  // To keep any one of those images, texts or VMs in each turn would take 10 MiB.
  expect(growth).toBeLessThan(2 * 2 ** 20);
});

test("the calls of a frame make next to no garbage", async ({ page }, info) => {
  const game = await page.evaluateHandle(async () => {
    const [runtime, camera, wind] = [await newRuntime(), moonspark.orthographic(0, 0, 16, 16), { x: 1, y: [2, 3] }];
    runtime.setContext(newContext(16, 16), { keepsState: false });
    const instance = play(
      runtime,
      `return fx.effect { params = { heat = 1 }, events = { hit = function() end }, ${square()} }`,
    );
    const collider = runtime.addCollider({ kind: "circle", x: 0, y: 0, radius: 1 });
    runtime.on("update", () => instance.moveTo(1, 2));
    return {
      simulating() {
        instance.set("heat", 2);
        instance.send("hit", wind);
        collider.moveTo(3, 4);
        runtime.share("wind", wind);
        runtime.step();
      },
      drawing: () => (runtime.step(), runtime.draw(camera)),
    };
  });
  const profiler = await page.context().newCDPSession(page);
  const FRAMES = 1000;
  const bytes = { simulating: 0, drawing: 0 };
  for (const name of ["simulating", "drawing"] as const) {
    const run = () =>
      game.evaluate(
        (game, [name, count]) => {
          for (let frame = 0; frame < count; frame++) game[name]();
        },
        [name, FRAMES] as const,
      );
    await run();
    const collected = { includeObjectsCollectedByMajorGC: true, includeObjectsCollectedByMinorGC: true };
    await profiler.send("HeapProfiler.startSampling", { samplingInterval: 64, ...collected });
    await run();
    const { head } = (await profiler.send("HeapProfiler.stopSampling")).profile;
    const ours = (node: typeof head, isOurs: boolean): number => {
      isOurs ||= node.callFrame.url.includes("/dist/");
      return node.children.reduce((sum, child) => sum + ours(child, isOurs), isOurs ? node.selfSize : 0);
    };
    bytes[name] = ours(head, false) / FRAMES;
  }
  await info.attach("bytes a frame", { body: JSON.stringify(bytes) });
  // What is left is boxed numbers, and the arrays that WebGL takes and gives.
  expect(bytes.simulating).toBeLessThan(150);
  expect(bytes.drawing).toBeLessThan(1500);
});
