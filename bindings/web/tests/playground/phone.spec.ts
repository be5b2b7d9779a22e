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
});
