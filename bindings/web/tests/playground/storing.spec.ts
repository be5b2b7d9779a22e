// Work is stored as it is edited, and neither a link nor another tab replaces it.

import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";

import { png } from "../support/pictures.ts";
import { expect, Playground, SQUARES, test } from "./support.ts";

const GREEN = png(2, 2, () => [0, 255, 0, 255]);
const TEXTURED = SQUARES.replace('"square"', '"images/green.png"').replace("#ff0000", "#ffffff");

test("an edit of a gallery's effect is kept as a copy, through a reload and a new visit", async ({ playground }) => {
  const { page } = playground;
  await playground.visit("#gallery=snow");
  await playground.replaceText(TEXTURED);
  await playground.choose({ "green.png": GREEN });
  await page.getByRole("textbox", { name: "Name of the effect" }).fill("moss");
  await page.keyboard.press("Enter");
  await playground.expectStored();
  await expect(playground.ownEffects.locator("img")).toHaveJSProperty("naturalWidth", 256);

  for (const visit of [() => page.reload(), () => playground.visit()]) {
    await visit();
    await playground.expectColor([0, 255, 0]);
    expect(await playground.text()).toBe(TEXTURED);
    await expect(playground.ownEffects).toHaveText(["moss"]);
  }
  await page.getByRole("link", { name: "snow" }).click();
  await expect(playground.code).not.toContainText("SIZE = 200");

  page.once("dialog", (dialog) => void dialog.accept());
  await playground.button("Delete moss").click();
  await expect(playground.ownEffects).toHaveCount(0);
});

test("two tabs that edit one effect keep both versions", async ({ playground, context }) => {
  await playground.visitWith();
  await playground.expectStored();
  const other = new Playground(await context.newPage(), playground.url);
  await other.visit();
  await other.replaceText(`-- second\n${SQUARES}`);
  await other.expectStored();
  await other.page.close();

  await playground.replaceText(`-- first\n${SQUARES}`);
  await expect(playground.notice("This tab's version is kept as mine 2")).toBeVisible();
  await playground.expectStored();
  await playground.page.reload();
  await expect(playground.code).toContainText("-- first");
  await playground.page.getByRole("link", { name: "mine", exact: true }).click();
  await expect(playground.code).toContainText("-- second");
});

test("a failure to store is shown, and the work outlasts a link until it can be stored", async ({ playground }) => {
  const { page } = playground;
  await playground.visitWith();
  await playground.expectStored();
  const link = await playground.link();
  const put = await page.evaluateHandle(() => {
    const working = Object.getOwnPropertyDescriptor(IDBObjectStore.prototype, "put")!;
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("The disk is full.", "QuotaExceededError");
    };
    return working;
  });
  await playground.replaceText(`-- precious\n${SQUARES}`);
  await expect(playground.notice("can't store your work: The disk is full")).toBeVisible();
  await expect(page.getByRole("status", { name: "Storage" })).toHaveText("Not stored");

  await page.evaluate((hash) => (location.hash = hash), new URL(link).hash);
  await expect(playground.code).not.toContainText("precious");
  await playground.ownEffects.click();
  await expect(playground.code).toContainText("precious");

  await put.evaluate((working) => void Object.defineProperty(IDBObjectStore.prototype, "put", working));
  await playground.code.press("Space");
  await playground.expectStored();
  await page.reload();
  await expect(playground.code).toContainText("precious");
});

test("a work that can't be stored keeps no other from being stored", async ({ playground }) => {
  const { page } = playground;
  await playground.visitWith();
  await playground.expectStored();
  await page.evaluate(() => {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- It is called with its store below.
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (value: unknown, key) {
      const text = JSON.stringify(value, (_, part: unknown) =>
        part instanceof Uint8Array ? new TextDecoder().decode(part) : part,
      );
      if (text.includes("too large")) throw new DOMException("The disk is full.", "QuotaExceededError");
      return put.call(this, value, key);
    };
  });
  await playground.replaceText(`-- too large\n${SQUARES}`);
  await expect(playground.notice("can't store your work")).toBeVisible();
  await page.evaluate(() => (location.hash = "#gallery=fountain"));
  await expect(playground.code).not.toContainText("too large");
  await playground.replaceText(`-- small\n${SQUARES}`);
  await expect(page).toHaveURL(/#work=/);
  const otherTab = await page.context().newPage();
  await otherTab.goto(page.url());
  await expect(otherTab.getByRole("textbox", { name: "Script" })).toContainText("-- small", { timeout: 90_000 });
});

test("a link carries the script and its image to another browser, and replaces nothing there", async ({
  playground,
  browser,
}) => {
  await playground.visitWith(`-- é ✨\n${TEXTURED}`, { "green.png": GREEN });
  const link = await playground.link();
  await playground.page.close();

  const other = new Playground(await browser.newPage({ viewport: { width: 1280, height: 720 } }), playground.url);
  await other.visitWith();
  await other.replaceText(`-- just typed\n${SQUARES}`);
  await other.visit(new URL(link).hash);
  await other.expectColor([0, 255, 0]);
  expect(await other.text()).toBe(`-- é ✨\n${TEXTURED}`);

  await other.code.press("Space");
  await expect(other.ownEffects).toHaveText(["mine 2", "mine"]);
  await other.ownEffects.last().click();
  await expect(other.code).toContainText("just typed");
  await other.page.close();
});

test("a damaged or huge link gets a message, and the open effect stays", async ({ playground }) => {
  const { page } = playground;
  const fragment = (bytes: string | Buffer) => `#script=${gzipSync(bytes).toString("base64url")}`;
  await playground.visit("#script=!!");
  await expect(playground.notice("This link is damaged")).toBeVisible();
  await expect(playground.code).toContainText("A campfire");
  await playground.button("Dismiss").click();

  await playground.replaceText(SQUARES);
  const whole = new URL(await playground.link()).hash;
  const links: [string, string][] = [
    [whole.slice(0, -9), "is damaged"],
    [fragment("null\n"), "is damaged"],
    [fragment('{"name":"a","script":"a.lua","files":[["a.lua",99]]}\nshort'), "is damaged"],
    [fragment(Buffer.alloc(20 << 20)), "holds more than"],
    [`#script=${"A".repeat(100_000)}`, "holds more than"],
    ["#gallery=nothing", "not in the gallery"],
    ["#work=elsewhere", "not stored in this browser"],
  ];
  for (const [hash, message] of links) {
    await page.evaluate((hash) => (location.hash = hash), hash);
    await expect(playground.notice(message)).toBeVisible();
    await playground.button("Dismiss").click();
    await expect(page).toHaveURL(/#work=(?!elsewhere)/);
    expect(await playground.text()).toBe(SQUARES);
  }
});

test("an effect that is too large for a link is not given one", async ({ playground }) => {
  await playground.visitWith(TEXTURED, { "green.png": png(200, 200, () => [...randomBytes(4)]) });
  await playground.button("Share").click();
  await expect(playground.notice("too large for a link. Download it as a pack")).toBeVisible();
});
