// A runtime that plays itself on a canvas.

import type { Page } from "@playwright/test";
import type { PlayerSettings } from "moonspark";
import { PNG } from "pngjs";

import { BLUE, expect, RED, test } from "./support/index.ts";
import { pixelOf } from "./support/pictures.ts";

/** Plays a red square at 32, 32 on a canvas of 200 × 100 over a blue page. `bounds` is what the script last saw. */
function start(page: Page, style = "", settings: PlayerSettings = {}, keys = "") {
  return page.evaluateHandle(
    async ({ style, settings, keys }) => {
      document.body.style.background = "blue";
      document.body.insertAdjacentHTML(
        "afterbegin",
        `<canvas width="200" height="100" style="display: block; ${style}"></canvas>`,
      );
      const player = await moonspark.createPlayer(document.querySelector("canvas")!, {
        ...settings,
        limits: { step_time: 60 },
      });
      const instance = player.runtime
        .loadText(
          `return fx.effect { ${square(`color = '#ff0000', ${keys}`)},
      tick = function(e) e:signal("bounds", { e.bounds.left, e.bounds.top, e.bounds.right, e.bounds.bottom }) end }`,
        )
        .play(32, 32);
      const game = { player, instance, bounds: [] as number[] };
      player.runtime.on("signal", ({ args }) => (game.bounds = (args as number[]).map((side) => Math.round(side) + 0)));
      await nextFrames(3);
      return game;
    },
    { style, settings, keys },
  );
}

async function colorAt(page: Page, x: number, y: number): Promise<number[]> {
  return pixelOf(PNG.sync.read(await page.screenshot({ clip: { x, y, width: 1, height: 1 } })), 0, 0);
}

test.describe("on a dense screen", () => {
  test.use({ deviceScaleFactor: 2, viewport: { width: 400, height: 300 } });

  const sizes = (game: Awaited<ReturnType<typeof start>>) => () =>
    game.evaluate(({ player: { canvas }, bounds }) => [
      canvas.clientWidth,
      canvas.clientHeight,
      canvas.width,
      canvas.height,
      bounds,
    ]);

  test("a canvas keeps its size, and gets more pixels", async ({ page }) => {
    const game = await start(page);
    await expect.poll(sizes(game)).toEqual([200, 100, 400, 200, [0, 0, 200, 100]]);
    expect([await colorAt(page, 44, 44), await colorAt(page, 52, 52)]).toEqual([RED, BLUE]);
  });

  test("a canvas keeps its size under a second player", async ({ page }) => {
    const game = await start(page);
    await game.evaluate(async (game) => {
      game.player.dispose();
      game.player = await moonspark.createPlayer(game.player.canvas);
      await nextFrames(3);
    });
    expect((await sizes(game)()).slice(0, 4)).toEqual([200, 100, 400, 200]);
  });

  test("a canvas that CSS sizes follows the window, and so do the bounds", async ({ page }) => {
    const game = await start(page, "width: 100%");
    await expect.poll(sizes(game)).toEqual([400, 200, 800, 400, [0, 0, 400, 200]]);
    await page.setViewportSize({ width: 300, height: 300 });
    await expect.poll(sizes(game)).toEqual([300, 150, 600, 300, [0, 0, 300, 150]]);
    expect([await colorAt(page, 44, 44), await colorAt(page, 52, 52)]).toEqual([RED, BLUE]);
  });
});

test("the page shows through a translucent effect, unless there is a background", async ({ page }) => {
  const about = (color: number[]) => color.map((part) => expect.closeTo(part, -0.5));
  await start(page, "", {}, "alpha = 0.5");
  expect(await colorAt(page, 32, 32)).toEqual(about([128, 0, 127]));
  await start(page, "", { background: "#00ff00" }, "alpha = 0.5");
  expect(await colorAt(page, 32, 32)).toEqual(about([128, 127, 0]));
});

test("the view is a camera, and a world may be in metres with y up", async ({ page }) => {
  const game = await start(page, "", { pixelsPerUnit: 10, yUp: true });
  expect(await game.evaluate(({ player }) => player.view)).toEqual([0, 10, 20, 0]);
  await game.evaluate(({ player }) => void (player.view = [30, 34, 50, 24]));
  await expect.poll(() => game.evaluate(({ bounds }) => bounds)).toEqual([300, -340, 500, -240]);
  expect([await colorAt(page, 20, 20), await colorAt(page, 20, 80)]).toEqual([RED, BLUE]);
});

test("time stands still while it is paused, and the time that a page was hidden is skipped", async ({ page }) => {
  const game = await start(page);
  const [paused, hidden, playing] = await game.evaluate(async ({ player, instance }) => {
    const hasMoved = async (frames: number, change: () => void) => {
      await nextFrames(1);
      const before = instance.time;
      change();
      await nextFrames(frames);
      return instance.time !== before;
    };
    return [
      await hasMoved(3, () => (player.isPaused = true)),
      await hasMoved(1, () => ((player.isPaused = false), document.dispatchEvent(new Event("visibilitychange")))),
      await hasMoved(30, () => {}),
    ];
  });
  expect({ paused, hidden, playing }).toEqual({ paused: false, hidden: false, playing: true });
});

test("it draws again after a lost context, and stops when it is disposed of", async ({ page }) => {
  const game = await start(page);
  const loser = await game.evaluateHandle(({ player }) =>
    player.canvas.getContext("webgl2")!.getExtension("WEBGL_lose_context")!,
  );
  await loser.evaluate((loser) => (loser.loseContext(), nextFrames(3)));
  expect(await colorAt(page, 40, 40)).not.toEqual(RED);
  await loser.evaluate((loser) => loser.restoreContext());
  await expect.poll(() => colorAt(page, 40, 40)).toEqual(RED);

  const isActive = await game.evaluate(async ({ player, instance }) => {
    player.runtime.on("update", () => player.dispose());
    await nextFrames(3);
    return instance.isActive;
  });
  expect(isActive).toBe(false);
});
