// The examples, as `npm run examples` serves them.

import type { Page } from "@playwright/test";
import { PNG } from "pngjs";
import { createServer, type ViteDevServer } from "vite";

import { expect, repository, test } from "./support/index.ts";
import { pixelOf } from "./support/pictures.ts";

type Color = (pixel: number[]) => boolean;
const isFire: Color = ([red = 0, , blue = 0]) => red > 200 && blue < 150;
const isSpark: Color = ([red = 0, , blue = 0]) => blue > 220 && red < 200;

/** The colours of a rectangle of the canvas. */
async function colorsOf(page: Page, left: number, top: number, width: number, height: number): Promise<number[][]> {
  const shot = PNG.sync.read(await page.locator("canvas").screenshot({ path: test.info().outputPath("canvas.png") }));
  return Array.from({ length: width * height }, (_, at) =>
    pixelOf(shot, left + (at % width), top + Math.floor(at / width)),
  );
}

async function countOf(color: Color, ...area: Parameters<typeof colorsOf>): Promise<number> {
  return (await colorsOf(...area)).filter(color).length;
}

test("the shortest page plays with no bundler, and its fire follows the pointer", async ({ page, server }) => {
  server.folders["/examples/"] = repository("bindings/web/examples");
  await page.goto(`${server.url}/examples/canvas/`);
  await expect.poll(() => countOf(isFire, page, 350, 230, 100, 100)).toBeGreaterThan(300);
  await page.locator("canvas").hover({ position: { x: 150, y: 200 } });
  await expect.poll(() => countOf(isFire, page, 100, 100, 100, 100)).toBeGreaterThan(300);
});

test.describe("under Vite", () => {
  let vite: ViteDevServer;
  test.beforeAll(async () => {
    const root = repository("bindings/web/examples");
    vite = await (await createServer({ root, logLevel: "error", server: { host: "127.0.0.1", port: 0 } })).listen();
  });
  test.afterAll(() => vite.close());

  test("the shortest page plays", async ({ page }) => {
    await page.goto(`${vite.resolvedUrls?.local[0]}canvas/`);
    await expect.poll(() => countOf(isFire, page, 350, 230, 100, 100)).toBeGreaterThan(300);
  });

  for (const name of ["webgl", "pixi", "phaser"]) {
    test(`the ${name} example has its fire between two trees, and sparks on a click`, async ({ page }) => {
      await page.goto(`${vite.resolvedUrls?.local[0]}${name}/`);
      await expect.poll(() => countOf(isFire, page, 370, 200, 60, 90)).toBeGreaterThan(300);
      // The fire lights the edge of the tree behind it, and leaves the tree in front of it as it was painted.
      const reddest = async () => Math.max(...(await colorsOf(page, 385, 195, 15, 8)).map(([red]) => red ?? 0));
      await expect.poll(reddest).toBeGreaterThan(0x24 + 40);
      const inFront = await colorsOf(page, 446, 255, 8, 20);
      expect(new Set(inFront.map(String))).toEqual(new Set([String([0x2c, 0x66, 0x44])]));

      expect(await countOf(isSpark, page, 20, 20, 200, 200)).toBe(0);
      // A screenshot may take longer than a burst lasts, so the page goes on clicking.
      await page.locator("canvas").evaluate((canvas) => {
        const { left, top } = canvas.getBoundingClientRect();
        const place = { clientX: left + 120, clientY: top + 120, bubbles: true };
        const types = ["pointerdown", "mousedown", "mouseup"];
        setInterval(() => types.forEach((type) => canvas.dispatchEvent(new PointerEvent(type, place))), 200);
      });
      await expect.poll(() => countOf(isSpark, page, 20, 20, 200, 200)).toBeGreaterThan(20);
    });
  }
});
