// A runtime's time, world, events, statistics and lifetime.

import type { Shape } from "moonspark";

import { expect, RED, test } from "./support/index.ts";

const near = (number: number) => expect.closeTo(number, 1);

test("events, signals, shared values and colliders reach both ways", async ({ page }) => {
  const heard = await page.evaluate(async () => {
    const [runtime, heard] = [await newRuntime(), [] as unknown[]];
    runtime.addCollider({ kind: "rectangle", x: 0, y: 50, width: 64, height: 10, tag: 7 });
    runtime.addCollider({ kind: "tiles", x: 16, y: 36, tileWidth: 10, rows: ["###"], tag: 3 }).setTile(1, 0, false);
    runtime.share("wind", { speeds: Float32Array.of(4, 5) });
    const effect = runtime.loadText(`return fx.effect {
      events = { ping = function(e, args) e:signal("pong", { args.words[2], e.shared.wind.speeds[2] }) end },
      fx.emitter { burst = 1, direction = math.pi / 2, speed = 90, lifetime = 0.5,
        on_collide = function(p, hit, e) e:signal("hit", { tag = hit.tag, y = p.y }) end } }`);
    const played = effect.play(32, 32);
    runtime.on("signal", ({ instance, name, args, step }) => heard.push([instance === played, name, args, step > 1]));
    runtime.on("finish", ({ instance }) => heard.push([instance === played, "finished", instance.isActive]));
    played.send("ping", { words: ["a", "b"] });
    runtime.update(0.25);
    played.stop();
    for (let turn = 0; turn < 3; turn++) runtime.update(0.25);
    return heard;
  });
  expect(heard).toEqual([
    [true, "pong", ["b", 5], false],
    [true, "hit", { tag: 7, y: near(50) }, true],
    [true, "finished", false],
  ]);
});

test("plain data comes back as it went, whatever its keys", async ({ page }) => {
  const data = '{"__proto__":{"isTaken":true},"list":[1,"två ✨",[false]],"nested":{"a":{"b":-0.5}}}';
  const [echo, isPlain] = await page.evaluate(async (data) => {
    const runtime = await newRuntime();
    const instance = play(
      runtime,
      `return fx.effect { ${square()}, events = { say = function(e, args) e:signal("echo", args) end } }`,
    );
    let echo: unknown;
    runtime.on("signal", ({ args }) => (echo = args));
    instance.send("say", JSON.parse(data) as Record<string, number>);
    runtime.step();
    return [JSON.stringify(echo), Object.getPrototypeOf(echo) === Object.prototype];
  }, data);
  expect([echo, isPlain]).toEqual([data, true]);
});

const FLOORS: Shape[] = [
  { kind: "rectangle", x: 0, y: 100, width: 64, height: 10 },
  { kind: "circle", x: 32, y: 110, radius: 10, group: "metal" },
  { kind: "line", points: [0, 100, 64, 100] },
  { kind: "line", points: [0, 100, 64, 100], oneWay: true },
  { kind: "polygon", points: [0, 100, 64, 100, 32, 150] },
  { kind: "tiles", x: 0, y: 100, tileWidth: 64, rows: ["#"] },
];

test("colliders of every kind move and go", async ({ page }) => {
  const seen = await page.evaluate(async (floors) => {
    const runtime = await newRuntime();
    const floor = probe(runtime, "select(2, e:raycast(32, 0, 32, 500))").ask;
    const ceiling = probe(runtime, "e:raycast(32, 500, 32, 0) ~= nil").ask;
    return floors.map((shape) => {
      const collider = runtime.addCollider(shape);
      const seen = [ceiling(), floor()];
      collider.setPosition(0, 20);
      seen.push(floor());
      collider.moveTo(0, 40);
      seen.push((floor(), floor()));
      collider.remove();
      collider.moveTo(0, 0);
      return [...seen, floor()];
    });
  }, FLOORS);
  expect(seen).toEqual(FLOORS.map((shape) => [!("oneWay" in shape), near(100), near(120), near(140), undefined]));
});

test("a field is called with a place, and the origin shifts", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const runtime = await newRuntime();
    runtime.shareField("flow", 2, 1, [0, 0, 100, 100], [80, 1, -80, 3]);
    const flow = probe(runtime, "{ e.shared.flow(50, 50) }").ask();
    const { ask } = probe(runtime, "{ e.x, e.y, e.vx }");
    ask();
    runtime.shiftOrigin(1000, 2);
    return [flow, ask()];
  });
  expect(seen).toEqual([
    [0, 2],
    [-968, 30, 0],
  ]);
});

test("a game with its own step chooses the moment that is drawn", async ({ page }) => {
  const colors = await page.evaluate(async () => {
    const [runtime, gl] = [await newRuntime({ stepRate: 1 }), newContext(64, 64)];
    runtime.setContext(gl);
    runtime.loadText(`return ${square("color = '#ff0000', scale = 0.25, direction = 0, speed = 40")}`).play(-30, 32);
    runtime.step();
    runtime.step();
    return [0, 0.5, 1].map((fraction) =>
      drawn(gl, () => (runtime.setStepFraction(fraction), runtime.draw()), 10 + 40 * fraction),
    );
  });
  expect(colors).toEqual([RED, RED, RED]);
});

test("groups pause and go together", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const runtime = await newRuntime();
    const effect = runtime.loadText("return fx.emitter { rate = 10 }");
    const all = [effect.play(0, 0), effect.play(0, 0, { group: 1 }), effect.play(0, 0)];
    all[2]?.setGroup(2);
    runtime.step();
    runtime.setGroupTimeScale(0, 0);
    runtime.setGroupTimeScale(2, 2);
    runtime.step();
    const steps = all.map(({ time = NaN }) => Math.round(60 * time));
    runtime.removeGroup(1);
    const active = all.map(({ isActive }) => isActive);
    runtime.removeAll();
    return [steps, active, runtime.getStats().instances];
  });
  expect(seen).toEqual([[1, 2, 3], [true, false, true], 0]);
});

test("a snapshot brings instances back with their objects", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const runtime = await newRuntime();
    const { ask, instance } = probe(runtime, "{ e.time, math.random() }");
    ask();
    const [snapshot, first] = [runtime.createSnapshot(), ask()];
    instance.remove();
    const later = play(runtime, `return ${square()}`);
    runtime.restore(snapshot);
    const [active, second] = [[instance.isActive, later.isActive], ask()];
    await instance.effect.reload();
    return { first, second, active, failure: await failureOf(() => runtime.restore(snapshot)) };
  });
  expect(seen.first).toHaveLength(2);
  expect(seen).toMatchObject({ second: seen.first, active: [true, false] });
  expect(seen.failure).toContain("script.lua has been reloaded");
});

test("limits, priorities and quality decide the count", async ({ page }) => {
  const counts = await page.evaluate(async () => {
    const runtime = await newRuntime({ limits: { particles: 50 }, machineCode: false });
    const first = play(runtime, "return fx.emitter { burst = 40, lifetime = 9 }");
    first.effect.play(0, 0).setPriority(1);
    runtime.update(0.05);
    const counts = [runtime.particleCount, (first.remove(), runtime.particleCount)];
    runtime.removeAll();
    runtime.setQuality(0.5);
    first.effect.play(0, 0);
    runtime.update(0.05);
    return [...counts, runtime.particleCount];
  });
  expect(counts).toEqual([50, 40, 20]);
});

test("an effect past the budget is reported as slow", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const runtime = await newRuntime();
    const { effect } = play(runtime, "return fx.effect { tick = function() end, fx.emitter { rate = 100000 } }");
    let isReported = false;
    runtime.on("slow", (event) => (isReported = event.effect === effect));
    runtime.setUpdateBudget(0);
    runtime.update(0.25);
    return { isReported, ...effect.getStats() };
  });
  expect(seen).toMatchObject({ isReported: true, isSlowed: true });
  expect(seen.skippedSteps).toBeGreaterThan(0);
});

test("statistics and warnings are objects", async ({ page }) => {
  const { totals, emitters, warnings } = await page.evaluate(async () => {
    const runtime = await newRuntime();
    const { effect } = play(
      runtime,
      `return fx.emitter { name = "sparks", burst = 5, max_particles = 3, overflow = "drop",
      size = fx.random(1, 2), update = function(p) p.x = p.x + 1 end }`,
    );
    return { totals: runtime.getStats(), emitters: effect.getStats().emitters, warnings: effect.getWarnings() };
  });
  expect(totals).toMatchObject({ steps: 3, instances: 1, particles: 3, children: 0, droppedEvents: 0, drawCalls: 0 });
  const rules = [{ name: "update", line: 2, isCompiled: true, vmCalls: 0 }];
  expect(emitters).toMatchObject([{ name: "sparks", live: 3, limit: 3, dropped: 2, rules }]);
  expect(warnings).toMatchObject([{ path: "script.lua", line: 2, message: expect.stringContaining("fx.range") }]);
});

const FAULTY = "return fx.effect { fx.emitter {},\n tick = function() print('hello') error('out of cheese') end }";

test("a running script's fault and its prints go to the listeners", async ({ page }) => {
  const heard = await page.evaluate(async (script) => {
    const [runtime, heard] = [await newRuntime(), [] as unknown[]];
    const played = runtime.loadText(script, "mod.lua").play(0, 0);
    runtime.on("log", (line) => heard.push(line));
    runtime.on("error", ({ error, effect, instance }) => {
      heard.push([error instanceof moonspark.ScriptError, effect === played.effect, instance === played]);
      heard.push([error.path, error.line, error.reason]);
    });
    runtime.step();
    return heard;
  }, FAULTY);
  expect(heard).toEqual([
    { level: "info", message: "mod.lua:2: hello" },
    [true, true, true],
    ["mod.lua", 2, "out of cheese"],
  ]);
});

test("with no listeners, they go to the console", async ({ page }) => {
  const lines: string[] = [];
  page.on("console", (message) => lines.push(`${message.type()} ${message.text().split("\n")[0]}`));
  await page.evaluate(async (script) => void play(await newRuntime(), script), FAULTY);
  await expect.poll(() => lines).toEqual(["info script.lua:2: hello", "error script.lua:2: out of cheese"]);
});

test("a listener may throw, call the runtime or dispose of it", async ({ page, problems }) => {
  const seen = await page.evaluate(async () => {
    const [runtime, heard] = [await newRuntime(), [] as string[]];
    const effect = runtime.loadText(
      `return fx.effect { ${square()}, events = { say = function(e, name) e:signal(name) end } }`,
    );
    const instance = effect.play(0, 0);
    runtime.on("signal", ({ name }) => {
      if (name === "throw") throw new Error("the game's own fault");
      if (name === "nest" && instance.send("say", "nested")) runtime.step();
      if (name === "dispose") runtime.dispose();
    });
    runtime.on("signal", ({ name }) => heard.push(name));
    for (const name of ["throw", "nest", "dispose", "unheard"]) instance.send("say", name);
    runtime.step();
    instance.moveTo(1, 2);
    return [heard, instance.isActive, await failureOf(() => runtime.step()), await failureOf(() => effect.play(0, 0))];
  });
  const disposed = "Error: the runtime has been disposed of";
  expect(seen).toEqual([["throw", "nested", "nest", "dispose"], false, disposed, disposed]);
  await expect.poll(() => problems).toEqual(["the game's own fault"]);
  problems.length = 0;
});

test("a value's getter may call the runtime, or throw", async ({ page }) => {
  const seen = await page.evaluate(async () => {
    const runtime = await newRuntime();
    const faulty = {
      first: 1,
      get second(): number {
        throw new Error("no value");
      },
    };
    runtime.share("outer", {
      before: 1,
      get during() {
        runtime.share("inner", [2, 3]);
        try {
          runtime.share("faulty", faulty);
        } catch (error) {
          return String(error);
        }
      },
    });
    return probe(runtime, "{ e.shared.outer.before, e.shared.outer.during, e.shared.inner[2] }").ask();
  });
  expect(seen).toEqual([1, "Error: no value", 3]);
});
