// Fetching a script with its modules, atlases and images, and reloading it.

import type { Page } from "@playwright/test";

import { BLUE, expect, GREEN, RED, squareScript, test } from "./support/index.ts";
import { filled } from "./support/pictures.ts";
import type { Server } from "./support/server.ts";

const ATLAS = JSON.stringify({
  frames: [{ frame: { x: 0, y: 0, w: 4, h: 4 } }],
  meta: { image: "C:\\art\\sheet.png" },
});
/** A gradient is read in every step, so a reload changes the colour of particles that are already born. */
const colored = (color: string, lines = "") =>
  squareScript(`texture = "square", color = fx.gradient(${color}, ${color})`, lines);
const fetched = (server: Server) => server.requests.filter((path) => !/^\/(dist|favicon)/.test(path)).sort();
const failure = (page: Page, url: string) => page.evaluate((url) => failureOf(() => colorOf(url)), url);

test("the files that a script names are fetched once each, side by side, for one load", async ({ page, server }) => {
  const files = {
    "/my fx/main #1.lua": `-- require "unused" and "unused.png"
      print("loaded") --[[ require "unused" ]]
      local look, more = require "lib.look", require("lib/more")
      return fx.effect { children = { child = "kids/child.lua" }, fx.emitter { texture = 'art/é.json' },
        fx.emitter { name = "square", burst = 1, lifetime = 99, size = 32, texture = look } }`,
    "/my fx/lib/look.lua": `require "./more" return fx.path "green.png"`,
    "/my fx/lib/more.lua": `return 1`,
    "/my fx/lib/green.png": filled(GREEN),
    "/my fx/kids/child.lua": `return fx.emitter { texture = [[../art/sheet.png]] }`,
    "/my fx/art/é.json": ATLAS,
    "/my fx/art/sheet.png": filled(RED),
  };
  Object.assign(server.files, files);
  // None of the files that the main script names is answered until all of them have been asked for.
  const named = ["lib/look.lua", "lib/more.lua", "kids/child.lua", "art/é.json"].map((path) => `/my fx/${path}`);
  const allAsked = () => expect.poll(() => server.requests).toEqual(expect.arrayContaining(named));
  server.delay = (path) => (named.includes(path) ? allAsked() : undefined);
  const prints: string[] = [];
  page.on("console", (message) => void (message.type() === "info" && prints.push(message.text())));

  expect(await page.evaluate(() => colorOf("my fx/main %231.lua?v=2"))).toEqual(GREEN);
  expect(fetched(server)).toEqual(Object.keys(files).sort());
  expect(prints).toEqual(["my fx/main #1.lua:2: loaded"]);
});

test("files with computed names are found by loading, and the images all at once", async ({ page, server }) => {
  const frames = Array.from({ length: 5 }, (_, index) => `/frame${index + 1}.png`);
  for (const path of frames) server.files[path] = filled(BLUE);
  server.files["/count/init.lua"] = "return 5";
  server.files["/main.lua"] = squareScript(
    "texture = frames",
    `print("loaded") local frames = {}
    for n = 1, require(("tnuoc"):reverse()) do frames[n] = ("frame%d.png"):format(n) end`,
  );
  const allAsked = () => expect.poll(() => server.requests).toEqual(expect.arrayContaining(frames));
  server.delay = (path) => (frames.includes(path) ? allAsked() : undefined);
  const prints: string[] = [];
  page.on("console", (message) => void (message.type() === "info" && prints.push(message.text())));

  expect(await page.evaluate(() => colorOf("main.lua"))).toEqual(BLUE);
  expect(prints).toEqual(["main.lua:1: loaded"]);
});

test("a module that is first required during play is there, or is fetched then", async ({ page, server }) => {
  server.files["/named.lua"] = `return "named"`;
  server.files["/late.lua"] = `return "late"`;
  server.files["/main.lua"] =
    `return fx.effect { params = { name = { choices = { "named", "late", "absent" } } }, fx.emitter {},
    tick = function(e) e:signal(e.params.name == "named" and require "named" or require(e.params.name)) end }`;
  const heard = await page.evaluate(async () => {
    const [runtime, heard] = [await newRuntime(), new Set<string>()];
    runtime.on("signal", ({ name }) => heard.add(name));
    runtime.on("error", ({ error }) => heard.add(error.reason));
    const instance = (await runtime.load("main.lua")).play(0, 0);
    runtime.step();
    const first = [...heard];
    for (const name of ["late", "absent"]) {
      instance.set("name", name);
      for (const count = heard.size; heard.size === count; runtime.step()) await nextFrames(1);
    }
    return [first, [...heard]];
  });
  expect(heard).toEqual([["named"], ["named", "late", expect.stringContaining("can't find 'absent.lua'")]]);
});

test("a missing file is named, whether the server says so or answers with a page", async ({ page, server }) => {
  server.files["/fx/module.lua"] = colored(`"#ff0000"`, `require "wind"`);
  server.files["/fx/image.lua"] = squareScript(`texture = "flame.png"`);
  server.files["/fx/optional.lua"] = colored(`pcall(require, "wind") and "#ff0000" or require "bit" and "#00ff00"`);
  for (const fallback of [undefined, "<!doctype html>"]) {
    server.fallback = fallback;
    expect(await failure(page, "fx/main.lua")).toBe("ScriptError: fx/main.lua: can't find 'main.lua'");
    expect(await failure(page, "fx/module.lua")).toContain("fx/module.lua:1: can't find 'wind.lua'");
    expect(await failure(page, "fx/image.lua")).toMatch(/fx\/image.lua:2: .*can't find 'flame.png'/);
    expect(await failure(page, "fx/pack.zip")).toBe("Error: can't find fx/pack.zip");
    expect(await page.evaluate(() => colorOf("fx/optional.lua"))).toEqual(GREEN);
  }
});

test("a server's fault is named only if the effect needs the file", async ({ page, server }) => {
  server.files["/broken.png"] = server.files["/broken.lua"] = 500;
  server.files["/needs.lua"] = squareScript(`texture = "broken.png"`);
  server.files["/names.lua"] = colored(`"#00ff00"`, `local unused = "broken.png"`);
  expect(await failure(page, "needs.lua")).toContain("can't read 'broken.png': the server answered 500");
  expect(await failure(page, "broken.lua")).toContain("can't read 'broken.lua': the server answered 500");
  expect(await page.evaluate(() => colorOf("names.lua"))).toEqual(GREEN);
});

test("a script reaches nothing outside its root, however it writes the path", async ({ page, server }) => {
  server.files["/mods/common/green.png"] = filled(GREEN);
  server.files["/mods/fire/main.lua"] = squareScript(`texture = "../common/green.png"`);
  expect(await page.evaluate(() => colorOf("mods/fire/main.lua", { root: "mods" }))).toEqual(GREEN);

  server.requests.length = 0;
  const paths = [
    "../common/green.png",
    "..\\\\common\\\\green.png",
    "/mods/common/green.png",
    "%2e%2e/common/green.png",
  ];
  for (const path of [...paths, `${server.url}/mods/common/green.png`, "\\t../common/green.png"]) {
    server.files["/mods/fire/main.lua"] = squareScript(`texture = "${path}"`);
    expect(await failure(page, "mods/fire/main.lua")).toMatch(/outside of the effect's root|can't find/);
  }
  expect(fetched(server).filter((path) => !path.startsWith("/mods/fire/"))).toEqual([]);
});

test("a script gives the same picture in any encoding and with any line ending", async ({ page, server }) => {
  server.files["/vert é.png"] = filled(GREEN);
  const text = squareScript(`texture = "vert é.png"`, "-- Un carré, très coloré.");
  const variants = [
    Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
    Buffer.from(text.replaceAll("\n", "\r")),
    Buffer.from(text.replace("vert é.png", "vert \\u{e9}.png"), "latin1"),
    Buffer.from(`\ufeff${text}`, "utf16le"),
    Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  ];
  for (const variant of variants) {
    server.files["/main.lua"] = variant;
    expect(await page.evaluate(() => colorOf("main.lua"))).toEqual(GREEN);
  }
  server.files["/main.lua"] = Buffer.from(text, "latin1");
  expect(await page.evaluate(() => failureOf(() => colorOf("main.lua")))).toMatch(
    /not UTF-8 at line \d; save it as UTF-8/,
  );
});

test("a reload fetches new files and keeps the particles, and a faulty version changes nothing", async ({
  page,
  server,
}) => {
  server.files["/main.lua"] = colored(`"#ff0000"`);
  const game = await page.evaluateHandle(async () => {
    const [runtime, gl] = [await newRuntime(), newContext(64, 64)];
    runtime.setContext(gl);
    const instance = (await runtime.load("main.lua")).play(32, 32);
    runtime.update(0.05);
    // The particle stays behind, so a new one would be seen elsewhere.
    instance.setPosition(500, 500);
    let reloads = 0;
    runtime.on("reload", ({ effect }) => effect === instance.effect && reloads++);
    return async () => [
      await failureOf(() => instance.effect.reload()),
      drawn(gl, () => (runtime.step(), runtime.draw())),
      reloads,
    ];
  });
  const reload = () => game.evaluate((reload) => reload());
  server.files["/main.lua"] = squareScript(`texture = "new" .. ".png"`);
  expect(await reload()).toEqual([expect.stringContaining("can't find 'new.png'"), RED, 0]);
  server.files["/new.png"] = filled(GREEN);
  expect(await reload()).toEqual(["no failure", GREEN, 1]);
  server.files["/new.png"] = filled(BLUE);
  expect(await reload()).toEqual(["no failure", BLUE, 2]);
});

test("a file in memory hides the server's, in any letter case, and its users reload", async ({ page, server }) => {
  server.files["/fx/main.lua"] = colored(`require "color"`);
  server.files["/fx/color.lua"] = `return "#ff0000"`;
  const seen = await page.evaluate(async () => {
    const [runtime, gl, seen] = [await newRuntime(), newContext(64, 64), [] as unknown[]];
    runtime.setContext(gl);
    runtime.on("error", ({ error }) => seen.push(error.path));
    (await runtime.load("fx/main.lua")).play(32, 32);
    const look = () => seen.push(drawn(gl, () => (runtime.step(), runtime.draw())));
    for (const contents of [`return "#00ff00"`, "return +", new TextEncoder().encode(`return "#0000ff"`), null]) {
      await runtime.setFile("/fx/color.lua", contents);
      look();
    }
    await runtime.setFile("other/Main.lua", `return ${square("color = require 'COLOR'")}`);
    await runtime.setFile("other/color.lua", `return "#00ff00"`);
    (await runtime.load("other/main.lua")).play(32, 32);
    look();
    return seen;
  });
  expect(seen).toEqual([GREEN, "fx/color.lua", GREEN, BLUE, RED, GREEN]);
});

test("effects that load together share their downloads, and disposing ends a load", async ({ page, server }) => {
  server.files["/main.lua"] = colored(`require "color"`);
  server.files["/color.lua"] = `return "#ff0000"`;
  const ended = await page.evaluate(async () => {
    const runtime = await newRuntime();
    const [effect] = await Promise.all([runtime.load("main.lua"), runtime.load("./main.lua")]);
    await runtime.setFile("late.lua", `return ${square()}`);
    const [loading, reloading] = [runtime.load("late.lua"), effect.reload()];
    runtime.dispose();
    return Promise.all([failureOf(() => loading), failureOf(() => reloading)]);
  });
  expect(ended).toEqual(Array(2).fill("Error: the runtime has been disposed of"));
  expect(fetched(server)).toEqual(["/color.lua", "/main.lua"]);
});
