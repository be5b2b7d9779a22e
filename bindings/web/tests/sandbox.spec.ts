// What only a browser puts at risk: its small stack, a memory that never shrinks, and a module that one trap would end.
// The library's own tests of faults and runaways run in the browser too, from tests/suite/browser.rs.

import type { Page } from "@playwright/test";

import { expect, test } from "./support/index.ts";

const MEBIBYTE = 1 << 20;
const PRELUDE = "local t = { m = function(t) return t end } t.t = t local function f() return f end local x = 1 ";

function rule(body: string, setup = PRELUDE): string {
  return `${setup} return fx.emitter { burst = 1, lifetime = 9, update = function(p, dt, e) ${body} end }`;
}

/** Plays each script for some steps, and gives its error or "plays". Then checks that the module still works. */
async function outcomes(page: Page, scripts: string[], steps = 2): Promise<string[]> {
  const [last, ...rest] = await page.evaluate(
    async ([scripts, steps]) => {
      const runtime = await moonspark.createRuntime({ limits: { load_time: 10, step_time: 60 } });
      runtime.setContext(newContext(8, 8));
      runtime.on("log", () => undefined);
      let outcome = "";
      runtime.on("error", ({ error }) => (outcome = error.message));
      const found = scripts.map((script) => {
        outcome = "plays";
        try {
          const effect = runtime.loadText(script);
          effect.play(0, 0);
          for (let step = 0; step < steps; step++) {
            runtime.step();
            runtime.draw(undefined, { lowest: 1e9 });
          }
          effect.dispose();
        } catch (error) {
          if (!(error instanceof moonspark.ScriptError)) throw new Error(script.slice(0, 300), { cause: error });
          outcome = error.message;
        }
        return outcome;
      });
      runtime.dispose();
      return found.reverse();
    },
    [[...scripts, rule("p.x += 1")], steps] as const,
  );
  expect(last).toBe("plays");
  return rest.reverse();
}

/** The bytes of the module's memory, which is the most that it has needed so far. */
function memory(page: Page): Promise<number> {
  return page.evaluate(async (url) => {
    const glue = (await import(url)) as { default(): Promise<{ memory: WebAssembly.Memory }> };
    return (await glue.default()).memory.buffer.byteLength;
  }, "/dist/wasm/moonspark.js");
}

/** Makes a statement with a chain of some length; and the longest chain that fits both the limit and Luau's registers. */
type Deep = [make: (count: number) => string, most: number];

function chain(first: string, link: string, most: number): Deep {
  return [(count) => `if ${first}${link.repeat(count)} then p.x = 5 end`, most];
}

const DEEP: Deep[] = [
  chain("x", " + x", 380),
  chain("x", " ^ x", 380),
  chain("'a'", " .. x", 230),
  chain("t", ".t", 380),
  chain("f", "()", 380),
  chain("f", "'a'", 380),
  chain("t", "['t']", 230),
  chain("x", " and x", 380),
  [(count) => `p.x = ${"- ".repeat(count)}p.y`, 230],
  [(count) => `p.x = ${"if x then 2 else ".repeat(count)}3`, 380],
  [(count) => `if p.x == 1 then ${"p.y = 1 elseif p.x == 2 then ".repeat(count)} end`, 380],
  [(count) => `type T = ${"Box<".repeat(count)}number${" >".repeat(count)}`, 190],
  [(count) => `type T = ${"() -> ".repeat(count)}()`, 380],
  [(count) => `local deep = ${"{ t and ".repeat(90)}x${" + x".repeat(count)}${" }".repeat(90)}`, 200],
  [(count) => `local deep = ${"function() return ".repeat(90)}x${" + x".repeat(count)}${" end".repeat(90)}`, 290],
];
const DEEPEST = DEEP.map(([make, most]) => make(most));

test("syntax that is too deep for the stack is refused, and the deepest that is allowed plays", async ({ page }) => {
  const nestedChains = `p.x = ${"(".repeat(10)}x${`${" + x".repeat(900)})`.repeat(10)}`;
  const disguisedBlocks = "local a: A<b> if a then ".repeat(900) + "end ".repeat(900);
  const tooDeep = [nestedChains, disguisedBlocks, ...DEEP.flatMap(([make]) => [make(900), make(20_000)])];
  for (const outcome of await outcomes(
    page,
    tooDeep.map((body) => rule(body)),
  ))
    expect(outcome).toContain("(nesting)");
  expect(
    await outcomes(
      page,
      DEEPEST.map((body) => rule(body)),
    ),
  ).toEqual(DEEP.map(() => "plays"));
});

test("a typing mistake in a long script is reported at its line", async ({ page }) => {
  const [outcome] = await outcomes(page, [`local a = 1\nlocal b = "unfinished\n${"a = a + 1\n".repeat(2000)}`]);
  expect(outcome).toMatch(/script\.lua:2: .*string/i);
});

test("the deepest module loads at the bottom of the deepest recursion", async ({ page, server }) => {
  const descents = [
    "string.gsub('a', 'a', again)",
    "assert(pcall(again))",
    "print(setmetatable({}, { __tostring = again }))",
  ];
  DEEPEST.forEach((body, number) => (server.files[`/deep${number}.lua`] = `${PRELUDE} return function(p) ${body} end`));
  for (const descent of descents) {
    // On the way back from the overflow, each level tries the modules until one level has room for them.
    server.files["/main.lua"] = `local levels, loaded = 0, false
      local function again()
        levels += 1
        if levels < 1000 then pcall(function() ${descent} end) end
        loaded = loaded or pcall(function() ${DEEP.map((_, number) => `require 'deep${number}'`).join(" ")} end)
        return ''
      end
      again() assert(loaded and levels > 40) return fx.emitter {}`;
    const failure = await page.evaluate(async () => {
      const runtime = await moonspark.createRuntime({ limits: { load_time: 60 } });
      runtime.on("log", () => undefined);
      return failureOf(() => runtime.load("/main.lua")).finally(() => runtime.dispose());
    });
    expect(failure, descent).toBe("no failure");
  }
});

test("a rule that is too deep to compile runs in the VM", async ({ page }) => {
  const scripts = [
    (call: string) => `${"if p.x < 9 then ".repeat(90)}${call}${" end".repeat(90)}`,
    (call: string) => `${"for _ = 0, p.id do ".repeat(40)}${call}${" end".repeat(40)}`,
    (call: string) => `return ${call}${" + 1".repeat(230)}`,
    (call: string) => `return ${"math.abs(".repeat(60)}${call}${")".repeat(60)}`,
    (call: string) => `if p.x == 1 then ${"elseif p.x == 2 then ".repeat(370)} else ${call} end`,
    (call: string) => `return setmetatable({}, { __index = function() return ${call} end }).a`,
  ].map((body) => {
    const functions = Array.from({ length: 60 }, (_, n) => `local function f${n + 1}(p) ${body(`f${n}(p)`)} end`);
    return rule("f60(p)", `local function f0(p) p.y = 1 return 1 end ${functions.join("\n")}`);
  });
  const chain = "local list = {} for _ = 1, 4000 do list = { next = list } end";
  scripts.push(rule("local at = list while at.next do at = at.next p.x += 1 end", chain));
  scripts.push(rule("local at = {} for _ = 1, 4000 do at = { at, function() return at end } end p.x = #at"));
  scripts.push(rule("local at = f for n = 1, 4000 do if p.x > n then at = { at } end end p.x = at == f and 1 or 2"));
  expect(await outcomes(page, scripts)).toEqual(scripts.map(() => "plays"));
});

test("memory that a script took is there for the next script", async ({ page }) => {
  expect(await outcomes(page, [])).toEqual([]);
  expect(await memory(page)).toBeLessThan(24 * MEBIBYTE);
  const attributes = Array.from({ length: 32 }, (_, n) => `a${n}`);
  const hogs = [
    "local t = {} for i = 1, 1e9 do t[i] = string.rep('x', 1e5) .. i end",
    rule("local t = {} for i = 1, 1e9 do t[i] = { i } end"),
    rule("buffer.create(2 ^ 30)"),
    `local t = { ${"{},".repeat(85_000)} } return fx.emitter {}`,
    `local t = { ${"1,".repeat(500_000)} } return fx.emitter {}`,
    `return fx.emitter { rate = 1e30, max_particles = 1e18, lifetime = 9, speed = fx.range(1, 9), size = 0.1,
      attrs = { ${attributes.map((name) => `${name} = fx.range(0, 1)`).join()} },
      update = function(p) ${attributes.map((name) => `p.${name} += p.x`).join(" ")} end }`,
    "return fx.emitter { burst = 1e9, max_particles = 1e9, speed = 900, size = 0.1, trail = { duration = 99 }, gravity = { 0, 1e5 } }",
    "return fx.beam { from = { 0, 0 }, to = { 1, 1 }, nodes = 60000, strands = 65536, density = 65536 }",
  ];
  const first = await outcomes(page, hogs, 4);
  const peak = await memory(page);
  expect(first.slice(0, 3).every((outcome) => outcome.includes("(lua_memory)"))).toBe(true);
  expect(peak).toBeLessThan(1024 * MEBIBYTE);
  for (let round = 0; round < 3; round++) expect(await outcomes(page, hogs, 4)).toEqual(first);
  expect(await memory(page)).toBeLessThan(1.25 * peak);
});

test("errors, time limits and reloads leak nothing", async ({ page }) => {
  const churn = (rounds: number) =>
    page.evaluate(async (rounds) => {
      const runtime = await moonspark.createRuntime({ limits: { step_time: 0.002 } });
      const messages = new Set<string>();
      runtime.on("error", ({ error }) =>
        messages.add(/\(step_time\)|no such luck/.exec(error.message)?.[0] ?? "other"),
      );
      const bodies = [
        "for _ = 1, 20 do pcall(e.signal, e, string.rep('a', 1e4), e) pcall(require, string.rep('b', 900)) end error('no such luck')",
        "while p.x < 1e30 do p.y += 1 end",
        "string.gsub('a', 'a', function() while true do e:signal('a') end end)",
      ];
      for (let round = 0; round < rounds; round++) {
        const effect = runtime.loadText(
          `return fx.emitter { burst = 9, update = function(p, dt, e) ${bodies[round % 3]} end }`,
        );
        effect.play(0, 0);
        runtime.step();
        effect.dispose();
      }
      runtime.dispose();
      return [...messages];
    }, rounds);
  page.removeAllListeners("console");
  expect(await churn(60)).toContain("(step_time)");
  const before = await memory(page);
  await churn(600);
  expect((await memory(page)) - before).toBeLessThan(2 * MEBIBYTE);
});

test("a script can't pass its own error off as a file that is yet to be fetched", async ({ page }) => {
  expect(await outcomes(page, [rule("error('it has not been fetched')")])).toEqual([
    expect.stringContaining("fetched"),
  ]);
});
