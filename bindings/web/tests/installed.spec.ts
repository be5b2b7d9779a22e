// The package as `npm pack` makes it, installed in an empty project: with no bundler, and under Vite.

import { execSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import type { Page } from "@playwright/test";
import { PNG } from "pngjs";
import { build, createServer, type InlineConfig } from "vite";

import { BLUE, expect, GREEN, RED, repository, squareScript, test } from "./support/index.ts";
import { filled, pixelOf } from "./support/pictures.ts";

let project: string;

function write(files: Record<string, string | Uint8Array>): void {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), contents);
  }
}

/** Stands in for the project's own installing of another package. */
function link(name: string): void {
  mkdirSync(dirname(join(project, "node_modules", name)), { recursive: true });
  symlinkSync(repository(`bindings/web/node_modules/${name}`), join(project, "node_modules", name), "junction");
}

test.beforeEach(() => {
  project = realpathSync(mkdtempSync(join(tmpdir(), "moonspark-")));
  write({ "package.json": `{ "type": "module" }` });
  const packing = `npm pack --silent --pack-destination ${JSON.stringify(project)}`;
  const tarball = execSync(packing, { cwd: repository("bindings/web"), encoding: "utf8" }).trim();
  execSync(`npm install --offline --no-audit --no-fund ./${tarball}`, { cwd: project, stdio: "pipe" });
});
test.afterEach(() => rmSync(project, { recursive: true, force: true }));

/** A page that plays a script at 32, 32. Its instance then leaves, so a particle that was born again would not be seen. */
const pageOf = (
  imports: string,
  source: string,
  head = "",
) => `<!doctype html><body style="margin: 0">${head}<canvas></canvas>
<script type="module">
  import { createPlayer } from "moonspark";
  ${imports}
  const { runtime } = await createPlayer(document.querySelector("canvas"), { limits: { load_time: 60, step_time: 60 } });
  runtime.on("error", ({ error }) => (document.title = error.message));
  const instance = (await runtime.load(${source})).play(32, 32);
  runtime.step();
  instance.setPosition(-500, 0);
</script>`;

/** A gradient is read in every step, so a reload changes the colour of particles that are already born. */
const colored = (color: string) => squareScript(`texture = "square", color = fx.gradient("${color}", "${color}")`);

async function expectColor(page: Page, color: number[]): Promise<void> {
  await expect
    .poll(async () =>
      pixelOf(PNG.sync.read(await page.screenshot({ clip: { x: 32, y: 32, width: 1, height: 1 } })), 0, 0),
    )
    .toEqual(color);
}

/** Runs `use` with the project open under Vite's server, and fails if the page is loaded a second time. */
async function underVite(page: Page, config: InlineConfig, use: () => Promise<void>): Promise<void> {
  const vite = await createServer({
    root: project,
    logLevel: "error",
    server: { host: "127.0.0.1", port: 0 },
    ...config,
  });
  try {
    await page.goto((await vite.listen()).resolvedUrls?.local[0] ?? "");
    let loads = 0;
    page.on("load", () => loads++);
    await use();
    expect(loads).toBe(0);
    await page.goto("about:blank");
  } finally {
    await vite.close();
  }
}

function configure(options = ""): void {
  link("vite");
  write({
    "vite.config.js": `import moonspark from "moonspark/vite"; export default { plugins: [moonspark(${options})] };`,
  });
}

test("it runs with no bundler, and brings no other package", async ({ page, server }) => {
  expect(readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith("."))).toEqual(["moonspark"]);
  const map = `<script type="importmap">{ "imports": { "moonspark": "./node_modules/moonspark/dist/index.js" } }</script>`;
  write({ "index.html": pageOf("", `"fire.lua"`, map), "fire.lua": colored("#00ff00") });
  server.folders["/game/"] = project;
  await page.goto(`${server.url}/game/`);
  await expectColor(page, GREEN);
});

test("its types hold under tsc --strict", () => {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    target: "ES2022",
    module: "NodeNext",
    types: ["moonspark/client"],
  };
  write({
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "game.ts": `import { createRuntime, type Instance } from "moonspark";
      import script from "./fire.lua";
      const runtime = await createRuntime({ limits: { particles: 10 } });
      const instance: Instance = (await runtime.load(script)).play(0, 0);
      runtime.on("signal", ({ name }) => instance.send(name));
      instance.setTexture("main", runtime.createSnapshot());`,
  });
  const tsc = repository("bindings/web/node_modules/typescript/bin/tsc");
  const { stdout } = spawnSync(process.execPath, [tsc, "--pretty", "false"], { cwd: project, encoding: "utf8" });
  // The last line is the only mistake.
  expect(stdout.match(/.*error.*/g)).toEqual([expect.stringMatching(/^game.ts\(6,.*'Snapshot'/)]);
});

test("it runs under Vite with no plugin, served and built", async ({ page, server }) => {
  write({ "index.html": pageOf("", `"fire.lua"`), "public/fire.lua": colored("#00ff00") });
  await underVite(page, {}, () => expectColor(page, GREEN));
  await build({ root: project, base: "./", logLevel: "error" });
  server.folders["/game/"] = join(project, "dist");
  await page.goto(`${server.url}/game/`);
  await expectColor(page, GREEN);
});

test("saving an imported script, a module or an image reloads it and keeps the particles", async ({ page }) => {
  configure();
  write({ "index.html": pageOf(`import fire from "./fx/fire.lua";`, "fire"), "fx/fire.lua": colored("#ff0000") });
  await underVite(page, {}, async () => {
    await expectColor(page, RED);
    write({ "fx/fire.lua": colored("#00ff00") });
    await expectColor(page, GREEN);

    write({ "fx/fire.lua": squareScript(`texture = require "lib.look"`) });
    await expect(page).toHaveTitle(/fire.lua:2: can't find 'lib\/look.lua'/);
    await expectColor(page, GREEN);
    write({ "fx/lib/look.lua": `return "a.png"` });
    await expect(page).toHaveTitle(/can't find 'a.png'.*`include`/);
    write({ "fx/a.png": filled(BLUE), "fx/b.png": filled(GREEN) });
    await expectColor(page, BLUE);
    write({ "fx/a.png": filled(RED) });
    await expectColor(page, RED);
    write({ "fx/lib/look.lua": `return "b.png"` });
    await expectColor(page, GREEN);
    write({ "fx/a.png": filled(BLUE) });
    rmSync(join(project, "fx/b.png"));
    await expect(page).toHaveTitle(/can't find 'b.png'/);
  });
});

test("saving a script that was loaded by its URL reloads it too", async ({ page }) => {
  configure();
  write({ "index.html": pageOf("", `"my fx/fire.lua"`), "public/my fx/fire.lua": colored("#ff0000") });
  await underVite(page, { base: "/game/" }, async () => {
    await expectColor(page, RED);
    write({ "public/my fx/fire.lua": squareScript(`texture = "new.png"`) });
    await expect(page).toHaveTitle(/can't find 'new.png'/);
    write({ "public/my fx/new.png": filled(GREEN) });
    await expectColor(page, GREEN);
  });
});

test("saving a module that is outside of Vite's root reloads its effect", async ({ page }) => {
  configure();
  write({
    "game/index.html": pageOf(`import fire from "../fx/fire.lua";`, "fire"),
    "fx/fire.lua": `return require "look"`,
    "fx/look.lua": colored("#ff0000"),
  });
  const server = { host: "127.0.0.1", port: 0, fs: { allow: [project] } };
  await underVite(
    page,
    { root: join(project, "game"), configFile: join(project, "vite.config.js"), server },
    async () => {
      await expectColor(page, RED);
      write({ "fx/look.lua": colored("#00ff00") });
      await expectColor(page, GREEN);
    },
  );
});

test("a build has the files of an imported script, and no others", async ({ page, server }) => {
  configure(`{ root: "fx", include: ["fx/frames"] }`);
  write({
    "index.html": pageOf(`import fire from "./fx/fire/main.lua";`, "fire"),
    "fx/fire/main.lua": Buffer.from(
      `\ufeff${squareScript(`texture = require "Lib.Look"`, `local logo = "é.png"`)}`,
      "utf16le",
    ),
    "fx/fire/é.png": filled(RED),
    "fx/lib/look.lua": `return "../frames/" .. 1 .. ".png"`,
    "fx/frames/1.png": filled(GREEN),
    "fx/unused.lua": "return 1",
    "fx/unused.png": filled(BLUE),
  });
  for (const assetsInlineLimit of [4096, 0]) {
    await build({ root: project, base: "./", logLevel: "error", build: { assetsInlineLimit } });
    server.folders["/game/"] = join(project, "dist");
    await page.goto(`${server.url}/game/`);
    await expectColor(page, GREEN);
  }
  const emitted = readdirSync(join(project, "dist/assets")).map((name) => name.replace(/-.{8}\./, "."));
  expect(emitted.sort()).toEqual(["1.png", "index.js", "look.lua", "main.lua", "moonspark_bg.wasm", "é.png"]);
});
