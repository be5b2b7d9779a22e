// The page keeps the user's work through a panic, a lost context and a tab that was killed.

import { expect, type Playground, SQUARES, test } from "./support.ts";

const BLUE_SQUARES = SQUARES.replace("#ff0000", "#0000ff");

test.describe("a panic", () => {
  test.use({ expectedErrors: /panicked|unreachable/ });

  test("keeps the work, and the editor starts again only when it is asked to", async ({ playground }) => {
    const { page } = playground;
    await playground.visitWith();
    await playground.expectColor([255, 0, 0]);
    // egui's painter panics if the browser gives it no texture, and the control of `texture` needs one for its thumbnail.
    await playground.canvas.evaluate((canvas: HTMLCanvasElement) => {
      Object.assign(canvas.getContext("webgl2")!, { createTexture: () => null });
    });
    await playground.replaceText(SQUARES.replace('"square"', '"star"'));
    await expect(page.getByRole("alert")).toContainText(/The editor has stopped.*panicked/s);
    await expect(playground.code).toContainText('"star"');

    await playground.replaceText(BLUE_SQUARES);
    await playground.expectStored();
    const script = await playground.download(() => playground.menu("Download the script"));
    expect(script.bytes.toString()).toBe(BLUE_SQUARES);
    await expect(playground.canvas).toHaveCount(0);

    await playground.button("Start again").click();
    await playground.expectColor([0, 0, 255]);
    await playground.drag("200", 40);
    await expect(playground.code).not.toContainText("SIZE = 200");
  });
});

async function loseContext({ canvas }: Playground): Promise<void> {
  const old = await canvas.elementHandle();
  await old.evaluate(async (lost: HTMLCanvasElement) => {
    const heard = new Promise((resolve) => lost.addEventListener("webglcontextlost", resolve));
    lost.getContext("webgl2")!.getExtension("WEBGL_lose_context")!.loseContext();
    await heard;
  });
}

test("a lost context is replaced, with the particles and the history kept", async ({ playground }) => {
  await playground.visitWith();
  await playground.expectColor([255, 0, 0]);
  await playground.replaceText(BLUE_SQUARES);
  await expect(playground.button("Undo")).toBeEnabled();
  await loseContext(playground);
  await playground.expectColor([255, 0, 0]);
  await playground.button("Undo").click();
  await expect.poll(() => playground.text()).toBe(SQUARES);
});

test("a browser that gives no new context gets a message, and a way to try again", async ({ playground }) => {
  await playground.visitWith();
  await playground.page.evaluate(() => {
    const working = Object.getOwnPropertyDescriptor(HTMLCanvasElement.prototype, "getContext")!;
    const refuseOnce = () => (Object.defineProperty(HTMLCanvasElement.prototype, "getContext", working), null);
    addEventListener("webglcontextlost", () => (HTMLCanvasElement.prototype.getContext = refuseOnce), {
      capture: true,
    });
  });
  await loseContext(playground);
  await expect(playground.page.getByRole("alert")).toContainText("The browser has stopped drawing");
  await playground.button("Draw again").click();
  await playground.expectColor([255, 0, 0]);
});

test("an effect that was starting when its tab was killed waits to be started", async ({ playground }) => {
  const { page } = playground;
  await playground.visitWith();
  await playground.expectStored();
  // A killed tab leaves this mark, which a page that is closed in order takes away.
  await page.addInitScript(() => sessionStorage.setItem("moonspark-starting", "yes"));
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("This effect has not been started");
  await playground.replaceText(BLUE_SQUARES);
  await playground.button("Start again").click();
  await playground.expectColor([0, 0, 255]);
});
