// The package, held against the LÖVE binding and against its own manual.

import { readFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import { expect, repository, test } from "./support/index.ts";

const read = (path: string) => readFileSync(repository(path), "utf8");
const captures = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1]!);

/** The methods whose names differ in JavaScript. */
const RENAMED: Record<string, string> = {
  newEffect: "load",
  loadEffect: "load",
  newTexture: "createTexture",
  newSnapshot: "createSnapshot",
  newCollider: "addCollider",
  getCount: "particleCount",
  getDrawCalls: "drawCalls",
  getTime: "time",
  release: "dispose",
};
const LOVE_FILES = {
  Runtime: ["runtime"],
  Effect: ["effect"],
  Instance: ["instance", "setters"],
  Collider: ["collider"],
};

function membersOf(page: Page) {
  return page.evaluate(async () => {
    const runtime = await newRuntime();
    const instance = play(runtime, `return ${square()}`);
    const collider = runtime.addCollider({ kind: "circle", x: 0, y: 0, radius: 1 });
    const objects = { Runtime: runtime, Effect: instance.effect, Instance: instance, Collider: collider };
    const names = (object: object) => Object.getOwnPropertyNames(Object.getPrototypeOf(object));
    return Object.fromEntries(Object.entries(objects).map(([kind, object]) => [kind, names(object)]));
  });
}

test("it has every method of the LÖVE binding", async ({ page }) => {
  const [members, manual] = [await membersOf(page), read("docs/love.md")];
  for (const [kind, files] of Object.entries(LOVE_FILES)) {
    const source = files.map((file) => read(`bindings/love/moonspark/${file}.lua`)).join("\n");
    const methods = captures(source, new RegExp(`^function ${kind}:(\\w+)`, "gm"));
    const documented = methods.filter((name) => new RegExp(`[\`:]${name}[\`(]`).test(manual));
    expect(documented.length).toBeGreaterThan(3);
    expect(members[kind]).toEqual(expect.arrayContaining(documented.map((name) => RENAMED[name] ?? name)));
  }
});

test("it has every callback, setting and option of the LÖVE binding, but for threads", async ({ page }) => {
  const [events, settings, options] = await page.evaluate(async () => {
    const [runtime, strange] = [await newRuntime(), { strange: 1 } as object];
    return Promise.all([
      failureOf(() => runtime.on("strange" as "log", () => {})),
      failureOf(() => moonspark.createRuntime(strange)),
      failureOf(() => play(runtime, `return ${square()}`, strange)),
    ]);
  });
  const fields = (file: string, kind: string) =>
    captures(
      read(`bindings/love/moonspark/${file}.lua`).split(`@class moonspark.${kind}\n`)[1]!.split("\n\n")[0]!,
      /@field (\w+)/g,
    );
  const words = (text = "") => captures(text, /(\w+)/g);

  const callbacks = fields("runtime", "Runtime").flatMap((name) => /^on(\w+)/.exec(name)?.[1]?.toLowerCase() ?? []);
  expect(callbacks.length).toBeGreaterThan(4);
  expect(words(events)).toEqual(expect.arrayContaining(callbacks));
  expect(fields("settings", "Settings").filter((name) => !words(settings).includes(name))).toEqual(["threads"]);
  expect(words(options?.split("the choices are")[1]).sort()).toEqual(fields("effect", "PlayOptions").sort());
});

test("the manual names every member that has a type", async ({ page }) => {
  const manual = read("docs/web.md");
  for (const [kind, names] of Object.entries(await membersOf(page))) {
    const types = read(`bindings/web/dist/${kind.toLowerCase()}.d.ts`);
    const typed = names.filter(
      (name) => name !== "constructor" && new RegExp(`^ +(get )?${name}[(<]`, "m").test(types),
    );
    expect(typed.length).toBeGreaterThan(3);
    expect(typed.filter((name) => !new RegExp(`(\`|\`await )${name}[\`(]`).test(manual))).toEqual([]);
  }
});

test("the type of limits has exactly the runtime's names", async ({ page }) => {
  const failure = await page.evaluate(() =>
    failureOf(() => moonspark.createRuntime({ limits: { strange: 1 } as object })),
  );
  const typed = captures(read("bindings/web/src/settings.ts"), /^ +\| "(\w+)"/gm);
  expect(typed.sort()).toEqual(failure.split("the choices are ")[1]?.split(", ").sort());
});

test("the version is that of the npm package and of the library", async ({ page }) => {
  const version = await page.evaluate(() => moonspark.version);
  expect(captures(read("bindings/web/package.json"), /"version": "(.*)"/g)).toEqual([version]);
  expect(captures(read("Cargo.toml"), /^version = "(.*)"/gm)).toEqual([version]);
});
