// Opens a page that has the built package, as `npm run build` leaves it in dist/.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";

import { test as base, expect, type Page } from "@playwright/test";
import type * as Package from "moonspark";

import { serve, type Server } from "./server.ts";

export { expect };

export const [GREY, RED, GREEN, BLUE, WHITE] = [
  [102, 102, 102],
  [255, 0, 0],
  [0, 255, 0],
  [0, 0, 255],
  [255, 255, 255],
];

// These are defined in page.html.
declare global {
  /** The package, in the page. */
  const moonspark: typeof Package;
  /** Puts a canvas of this size in the page, and gives its context. */
  function newContext(width: number, height: number, attributes?: WebGLContextAttributes): WebGL2RenderingContext;
  /** The red, green, blue and alpha at a place in the bound framebuffer, from the top left of the canvas. */
  function pixelAt(gl: WebGL2RenderingContext, x: number, y: number): number[];
  /** A runtime with a fixed seed and no budgets, whose scripts have time enough on a busy machine. */
  function newRuntime(settings?: Package.Settings): Promise<Package.Runtime>;
  /** An emitter of one square, 32 wide, with some more keys. */
  function square(keys?: string): string;
  /** Plays a script at 32, 32, and updates once. */
  function play(runtime: Package.Runtime, script: string, options?: Package.PlayOptions): Package.Instance;
  /** Plays a script at 32, 32 that tells the value of some Lua. `ask` updates, and gives that value. */
  function probe(
    runtime: Package.Runtime,
    lua: string,
    options?: Package.PlayOptions,
  ): { ask: () => unknown; instance: Package.Instance };
  /** Clears to grey, draws, and gives the red, green and blue at a place. */
  function drawn(gl: WebGL2RenderingContext, draw: () => void, x?: number, y?: number): number[];
  /** Loads an effect in a runtime of its own, plays it at 32, 32, and gives the colour there. */
  function colorOf(
    source: Package.EffectSource,
    options?: Package.LoadOptions,
    settings?: Package.Settings,
  ): Promise<number[]>;
  /** Waits for so many of the page's frames. */
  function nextFrames(count: number): Promise<void>;
  /** The name and message of what `action` throws or is rejected with. */
  function failureOf(action: () => unknown): Promise<string>;
}

/** A script of one square, 32 wide, after some lines. `keys` may give it a texture or a colour. */
export function squareScript(keys: string, lines = ""): string {
  return `${lines}\nreturn fx.emitter { burst = 1, lifetime = 99, size = 32, ${keys} }`;
}

/** The whole path of a file, from the top of the repository. */
export function repository(path: string): string {
  return resolve(import.meta.dirname, "../../../..", path);
}

/** Runs the native command, which the variable MOONSPARK may name. */
export function runCommand(...args: string[]): void {
  execFileSync(process.env.MOONSPARK ?? repository("target/release/moonspark"), args, { stdio: "pipe" });
}

/** Serves the page at `/`, the package at `/dist/`, the npm modules at `/node_modules/` and the gallery at `/scripts/`. */
export async function servePackage(): Promise<Server> {
  const server = await serve({
    "/dist/": repository("bindings/web/dist"),
    "/node_modules/": repository("bindings/web/node_modules"),
    "/scripts/": repository("scripts"),
  });
  server.files["/index.html"] = readFileSync(repository("bindings/web/tests/support/page.html"));
  return server;
}

export async function openPackage(page: Page, server: Server): Promise<void> {
  await page.goto(server.url);
  expect(await page.evaluate(() => typeof moonspark), "run `npm run build` first").toBe("object");
  server.requests.length = 0;
}

/** Its `page` has the package loaded. A test fails if the page has an uncaught error or misuses WebGL. */
export const test = base.extend<{ server: Server; problems: string[] }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the names of fixtures from this pattern.
  server: async ({}, use) => {
    const server = await servePackage();
    await use(server);
    await server.close();
  },
  // eslint-disable-next-line no-empty-pattern
  problems: async ({}, use) => use([]),
  page: async ({ page, server, problems }, use) => {
    page.on("pageerror", (error) => problems.push(error.message));
    page.on(
      "console",
      (message) => void (/INVALID_|moonspark: /.test(message.text()) && problems.push(message.text())),
    );
    await openPackage(page, server);
    await use(page);
    expect(problems).toEqual([]);
  },
});
