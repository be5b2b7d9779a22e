// What a first visit shows, and what a browser that can't run the playground is told.

import { readdirSync } from "node:fs";

import { differing } from "../support/pictures.ts";
import { repository } from "../support/index.ts";
import { expect, test } from "./support.ts";

test("it shows its progress, and then opens on a moving effect with the gallery", async ({ playground }) => {
  const { page } = playground;
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route(/moonspark\.js/, (route) => held.then(() => route.continue()));
  await page.goto(`${playground.url}?controls`);
  await expect(page.getByRole("heading", { name: "Loading the editor" })).toBeVisible();
  await expect(page.getByRole("progressbar")).toHaveJSProperty("value", 1);
  release();
  await playground.started();

  await expect(playground.code).toContainText("A campfire");
  await expect(page.locator("#particles")).toHaveText(/^\d{2,} particles$/);
  const first = await playground.stagePicture();
  await expect.poll(async () => differing(first.data, (await playground.stagePicture()).data, 40)).toBeGreaterThan(200);

  const effects = readdirSync(repository("scripts")).filter((name) => name.endsWith(".lua"));
  const thumbnails = page.getByRole("list", { name: "Gallery" }).locator("img");
  await expect(thumbnails).toHaveCount(effects.length);
  await expect(thumbnails.first()).toHaveJSProperty("naturalWidth", 256);
  await expect(playground.ownEffects).toHaveCount(0);
});

test("a module that fails to download can be tried again", async ({ playground }) => {
  await playground.page.route("**/*.wasm", (route) => route.fulfill({ status: 503 }), { times: 1 });
  await playground.page.goto(playground.url);
  await expect(playground.page.getByRole("alert")).toContainText(/did not load.*status 503/s);
  await playground.button("Try again").click();
  await playground.started();
});

const LACKS: Record<string, () => void> = {
  "WebGL 2": () => (HTMLCanvasElement.prototype.getContext = () => null),
  "WebAssembly SIMD and WebAssembly exceptions": () => (WebAssembly.validate = () => false),
  WebAssembly: () => Reflect.deleteProperty(globalThis, "WebAssembly"),
};

for (const [feature, remove] of Object.entries(LACKS)) {
  test(`a browser without ${feature} is told so`, async ({ playground }) => {
    await playground.page.addInitScript(remove);
    await playground.page.goto(playground.url);
    await expect(playground.page.getByRole("alert")).toContainText(`It lacks ${feature}. The playground needs Chrome`);
  });
}
