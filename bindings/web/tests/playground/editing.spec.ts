// The code pane and the editor's controls work on one script.

import { expect, SQUARES, test } from "./support.ts";

test("the effect follows typing, and keeps its particles", async ({ playground }) => {
  await playground.visitWith();
  await playground.expectColor([255, 0, 0]);
  // New particles would be 7 and blue. The rule reaches the old ones.
  const changed = `burst = 7, update = function(p) p.g = 1 end`;
  await playground.replaceText(SQUARES.replace("burst = 3", changed).replace("#ff0000", "#0000ff"));
  await playground.expectColor([255, 255, 0]);
  await expect(playground.page.locator("#particles")).toHaveText("3 particles");
  await playground.press("Restart");
  await playground.expectColor([0, 255, 255]);
  await expect(playground.page.locator("#particles")).toHaveText("7 particles");
});

test("an error is marked at its line, while the last version plays on", async ({ playground }) => {
  const { page } = playground;
  await playground.visitWith();
  await playground.replaceText(SQUARES.replace("burst", "brust"));
  await expect(page.locator("#problem")).toHaveText(/^mine\.lua:3: .*'brust'.*'burst'/);
  await expect(page.locator(".cm-lintRange-error").first()).toContainText("fx.emitter");
  await expect(page.locator("#particles")).toHaveText("3 particles");
  await playground.replaceText(SQUARES);
  await expect(page.locator("#problem")).toBeHidden();
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
});

test("an error in a module leads to that module's tab", async ({ playground }) => {
  await playground.visitWith(`local size = require "lib.size"\n${SQUARES}`, { "size.lua": "\nreturn nil + 1" });
  await expect(playground.page.locator("#problem")).toContainText("lib/size.lua:2:");
  await playground.page.locator("#problem").click();
  await expect(playground.page.getByRole("tab", { selected: true })).toHaveText("lib/size.lua");
  await playground.replaceText("return 1");
  await playground.expectColor([255, 0, 0]);
});

test("a drag changes the text, typing changes the control, and both are undone in order", async ({ playground }) => {
  const { keyboard } = playground.page;
  await playground.visitWith();
  await playground.drag("200", 40);
  await expect(playground.code).not.toContainText("SIZE = 200");
  const dragged = await playground.text();
  expect(Number(/SIZE = (\S+)/.exec(dragged)?.[1])).toBeGreaterThan(200);
  expect(dragged.replace(/SIZE = \S+/, "SIZE = 200")).toBe(SQUARES);

  const typed = SQUARES.replace("200", "123");
  await playground.replaceText(typed);
  await playground.area("123");

  await keyboard.press("ControlOrMeta+z");
  await expect.poll(() => playground.text()).toBe(dragged);
  await playground.press("Fit");
  await keyboard.press("ControlOrMeta+z");
  await expect.poll(() => playground.text()).toBe(SQUARES);
  await playground.area("200");
  await expect(playground.button("Undo")).toBeDisabled();
  await playground.button("Redo").click();
  await playground.button("Redo").click();
  await expect.poll(() => playground.text()).toBe(typed);
});

const COMPLETIONS: [before: string, typed: string, completed: string][] = [
  ["return ", "fx.emi", "fx.emitter"],
  ["return fx.emitter { ", "max_p", "max_particles = "],
  ["return fx.emitter({ size = f(1, 2), trail = { ", "dur", "duration = "],
  ["return fx.emitter { burst = { { ", "cou", "count = "],
  ["return fx.emitter { fx.wave { ", "ampl", "amplitude = "],
  ['return fx.emitter { blend = "', "mul", "multiply"],
  ["return fx.emitter { update = function(q, dt) if q.x > 0 then f() end ", "q:tele", "q:teleport"],
  ["return fx.effect { -- a { in a comment\n tick = function(it) local x = ", "it.bounds.bot", "it.bounds.bottom"],
  ["local y = ", "math.si", "math.sin"],
];

test("completion offers what belongs at the cursor", async ({ playground }) => {
  const { page } = playground;
  await playground.visitWith();
  for (const [before, typed, completed] of COMPLETIONS) {
    await playground.replaceText(before);
    await page.keyboard.type(typed);
    await page.getByRole("option", { name: /(\w+)( = )?$/.exec(completed)?.[1], exact: true }).click();
    expect(await playground.text()).toBe(before + completed);
  }
  await playground.replaceText("return fx.beam { ");
  await page.keyboard.press("Control+Space");
  await expect(page.getByRole("option", { name: "strands" })).toBeAttached();
  await expect(page.getByRole("option", { name: "burst" })).toHaveCount(0);
});

test("the name under the pointer has help from the definitions", async ({ playground }) => {
  await playground.visitWith("return fx.emitter {\nlifetime\n= 1 }");
  await playground.code.getByText("lifetime").hover({ position: { x: 20, y: 8 } });
  await expect(playground.page.locator(".help")).toHaveText(/^lifetime: fx\.RangedSeconds that a particle lives/);
});

test("what a script says stays text", async ({ playground }) => {
  const { page } = playground;
  const markup = "<img src=x id=injected>";
  await playground.visit("#gallery=snow");
  await playground.choose({ [`${markup}.lua`]: `print("${markup}") error("${markup}")` });
  await expect(page.locator("#problem")).toHaveText(`${markup}.lua:1: ${markup}`);
  await expect(page.getByRole("tab")).toHaveText(`${markup}.lua`);
  await expect(playground.ownEffects).toHaveText(markup);
  await page.locator(".cm-lint-marker-error").hover();
  await expect(page.locator(".cm-diagnostic")).toHaveText(markup);
  await expect.poll(async () => (await playground.words()).split("\n").some((it) => it.endsWith(markup))).toBe(true);
  await playground.choose({ [`${markup}.zip`]: "no zip" });
  await expect(playground.notice(`Can't open ${markup}.zip`)).toBeVisible();
  await expect(page.locator("#injected")).toHaveCount(0);
});

test("a script that never ends gets an error, and can be mended", async ({ playground }) => {
  await playground.visitWith();
  await playground.replaceText("while true do end");
  await expect(playground.page.locator("#problem")).toContainText(/mine\.lua:1: .*limit/);
  await playground.button("Undo").click();
  await expect(playground.page.locator("#problem")).toBeHidden();
  await playground.expectColor([255, 0, 0]);
});
