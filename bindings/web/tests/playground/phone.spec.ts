// A phone shows the stage with one view at a time, and is worked by touch.

import { expect, SQUARES, test } from "./support.ts";

test.use({ viewport: { width: 390, height: 760 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true });

test("each view fits the screen, and a control answers a tap", async ({ playground }) => {
  const { page } = playground;
  const views = page.getByRole("navigation");
  await playground.visit("#gallery=snow");
  await expect(page.getByRole("link", { name: "snow" })).toBeInViewport({ ratio: 0.9 });
  for (const name of ["Undo", "File", "Share"]) await expect(playground.button(name)).toBeInViewport({ ratio: 1 });

  await views.getByText("Code").tap();
  await playground.choose({ "mine.lua": SQUARES });
  await expect(playground.code).toContainText("squares");
  await playground.expectColor([255, 0, 0]);

  await views.getByText("Timeline").tap();
  await playground.area("Restart");
  const beyond = (await playground.controls()).filter(({ role, area }) => role === "Button" && area[2] > 390);
  expect(beyond).toEqual([]);

  await views.getByText("Controls").tap();
  const [mute, stage] = [await playground.area("M"), await playground.area("Stage")];
  expect([stage.width, mute.y > stage.y + stage.height]).toEqual([390, true]);
  await page.touchscreen.tap(mute.x + mute.width / 2, mute.y + mute.height / 2);
  await playground.expectColor([0, 0, 0]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  // A keyboard may leave the stage no room at all.
  await page.setViewportSize({ width: 390, height: 80 });
  await playground.frames();
  await page.setViewportSize({ width: 390, height: 760 });
  await playground.press("M");
  await playground.expectColor([255, 0, 0]);
});

test("every thumbnail opens its effect, with no error", async ({ playground }) => {
  test.slow();
  const { page } = playground;
  await playground.visit();
  for (const link of await page.getByRole("list", { name: "Gallery" }).getByRole("link").all()) {
    await link.tap();
    const name = (await link.innerText()).replaceAll(" ", "_");
    await expect(page.getByRole("tab", { selected: true, includeHidden: true })).toHaveText(`${name}.lua`);
    await playground.frames();
    await expect(page.locator("#particles")).toContainText("particle");
    expect(await page.locator("#problem.error:not([hidden])").allTextContents()).toEqual([]);
  }
  await expect(playground.ownEffects).toHaveCount(0);
});
