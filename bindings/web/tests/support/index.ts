// Opens a page that has the built package, as `npm run build` leaves it in dist/.

import { execFileSync } from "node:child_process";
import { resolve } from "node:path";

import { test as base, expect, type Page } from "@playwright/test";
import type * as Package from "moonspark";

import { serve, type Server } from "./server.ts";

export { expect };

declare global {
  /** The package, in the page. */
  const moonspark: typeof Package;
  /** Puts a canvas of this size in the page, and gives its context. */
  function newContext(width: number, height: number, attributes?: WebGLContextAttributes): WebGL2RenderingContext;
  /** The red, green, blue and alpha at a place in the bound framebuffer, from the top left of the canvas. */
  function pixelAt(gl: WebGL2RenderingContext, x: number, y: number): number[];
  /** The name and message of what `action` throws or is rejected with. */
  function failureOf(action: () => unknown): Promise<string>;
}

const PAGE = `<!doctype html>
<body style="margin: 0">
<script type="module">
  import * as moonspark from "/dist/index.js";
  window.moonspark = moonspark;
  window.newContext = (width, height, attributes) => {
    const canvas = document.body.appendChild(Object.assign(document.createElement("canvas"), { width, height }));
    return canvas.getContext("webgl2", { antialias: false, preserveDrawingBuffer: true, ...attributes });
  };
  window.pixelAt = (gl, x, y) => {
    const pixel = new Uint8Array(4);
    gl.readPixels(x, gl.drawingBufferHeight - 1 - y, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    return [...pixel];
  };
  window.failureOf = (action) => Promise.resolve().then(action).then(() => "no failure", String);
</script>`;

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
  server.files["/index.html"] = PAGE;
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
