// The adapters for PixiJS and Phaser.

import type { Page } from "@playwright/test";

import { BLUE, expect, GREEN, GREY, RED, test } from "./support/index.ts";

const HALF_RED = [179, 51, 51].map((part) => expect.closeTo(part, -0.5));
/** A white square, 8 wide, that stays 8 above its instance. */
const MARK = `return fx.emitter { space = "local", burst = 1, lifetime = 99, texture = "square", size = 8, shape = fx.line(0, -8, 0, -8) }`;

test.describe("PixiJS", () => {
  /** An application of 64 × 64 at twice the resolution. `look` ticks, and gives the colour at a place. */
  function start(page: Page) {
    return page.evaluateHandle(async (script) => {
      const [pixi, adapter, runtime] = await Promise.all([import("pixi.js"), import("moonspark/pixi"), newRuntime()]);
      const app = new pixi.Application();
      await app.init({
        width: 64,
        height: 64,
        resolution: 2,
        background: 0x666666,
        antialias: true,
        autoStart: false,
        preference: "webgl",
      });
      adapter.attach(runtime, app);
      let time = 0;
      function look(x: number, y: number): number[] {
        for (let frame = 0; frame < 2; frame++) app.ticker.update((time += 50));
        return pixelAt((app.renderer as import("pixi.js").WebGLRenderer).gl, 2 * x, 2 * y).slice(0, 3);
      }
      const sprite = (tint: number, options = {}) =>
        new pixi.Sprite({ texture: pixi.Texture.WHITE, width: 64, height: 64, tint, ...options });
      return { pixi, ...adapter, runtime, app, look, sprite, mark: runtime.loadText(script) };
    }, MARK);
  }

  test("a container has its own and its parents' transforms, tints and alphas", async ({ page }) => {
    const colors = await (
      await start(page)
    ).evaluate(({ pixi, EffectContainer, app, look, mark }) => {
      const world = app.stage.addChild(new pixi.Container({ x: 10, y: 4, scale: 2, tint: 0xffff00 }));
      const effect = world.addChild(new EffectContainer(mark));
      effect.position.set(10, 20);
      effect.tint = 0xff00ff;
      const colors = [look(30, 28), look(30, 44)];
      effect.rotation = Math.PI / 2;
      colors.push(look(46, 44));
      world.isRenderGroup = true;
      world.alpha = 0.5;
      colors.push(look(46, 44));
      world.alpha = 1;
      effect.isRenderGroup = true;
      return [...colors, look(46, 44)];
    });
    expect(colors).toEqual([RED, GREY, RED, HALF_RED, RED]);
  });

  test("an effect goes through filters, masks and render textures", async ({ page }) => {
    const colors = await (
      await start(page)
    ).evaluate(({ pixi, EffectContainer, app, look, mark }) => {
      const effect = Object.assign(new EffectContainer(mark, { x: 20, y: 28 }), { tint: 0xff0000 });
      const holder = app.stage.addChild(
        new pixi.Container({ children: [effect], filters: [new pixi.AlphaFilter({ alpha: 0.5 })] }),
      );
      const colors = [look(18, 18)];
      holder.filters = [];
      holder.mask = new pixi.Graphics().poly([20, 0, 64, 0, 60, 64, 20, 64]).fill(0xffffff);
      colors.push(look(18, 20), look(22, 20));
      holder.mask = null;
      const target = pixi.RenderTexture.create({ width: 64, height: 64 });
      app.renderer.render({ container: app.stage.removeChild(holder), target });
      app.stage.addChild(new pixi.Sprite({ texture: target, x: 10 }));
      return [...colors, look(30, 20), look(30, 44)];
    });
    expect(colors).toEqual([HALF_RED, GREY, RED, RED, GREY]);
  });

  test("layers go on both sides of a sprite, and later sprites keep their blending", async ({ page }) => {
    const colors = await (
      await start(page)
    ).evaluate(({ EffectLayers, runtime, app, look, sprite }) => {
      play(
        runtime,
        `return fx.effect { ${square("name = 'a', color = '#ff0000', layer = -1")}, ${square("name = 'b', color = '#0000ff', scale = 0.25")} }`,
      );
      const [behind, inFront] = [new EffectLayers(runtime, { highest: -1 }), new EffectLayers(runtime, { lowest: 0 })];
      const faint = sprite(0xff0000, { alpha: 0.5, height: 8 });
      app.stage.addChild(behind, sprite(0x00ff00, { x: 24, y: 8 }), inFront, faint);
      return [look(20, 32), look(42, 32), look(32, 32), look(4, 4), probe(runtime, "e.bounds.right").ask()];
    });
    expect(colors).toEqual([RED, GREEN, BLUE, HALF_RED, 64]);
  });

  test("a container and its instance end together", async ({ page }) => {
    const seen = await (
      await start(page)
    ).evaluate(({ EffectContainer, runtime, app, look, mark }) => {
      const flash = runtime.loadText("return fx.emitter { burst = 1, lifetime = 0.05 }");
      const all = [
        new EffectContainer(flash),
        new EffectContainer(flash, { autoDestroy: false }),
        new EffectContainer(mark),
      ];
      app.stage.addChild(...all);
      all[2]?.destroy();
      look(0, 0);
      look(0, 0);
      return [all.map(({ destroyed }) => destroyed), app.stage.children.length, runtime.getStats().instances];
    });
    expect(seen).toEqual([[true, false, true], 1, 0]);
  });

  test("an effect is drawn again after a lost context", async ({ page }) => {
    const colors = await (
      await start(page)
    ).evaluate(async ({ EffectContainer, app, look, mark }) => {
      app.stage.addChild(new EffectContainer(mark, { x: 20, y: 28 })).tint = 0xff0000;
      const before = look(20, 20);
      const restored = new Promise((done) => app.canvas.addEventListener("webglcontextrestored", done));
      (app.renderer as import("pixi.js").WebGLRenderer).context.forceContextLoss();
      await restored;
      return [before, look(20, 20)];
    });
    expect(colors).toEqual([RED, RED]);
  });
});

test.describe("Phaser", () => {
  /** A game of 64 × 64. `look` steps it, and gives the colour at a place. */
  function start(page: Page) {
    return page.evaluateHandle(async (script) => {
      const [Phaser, adapter, runtime] = await Promise.all([
        import("phaser"),
        import("moonspark/phaser"),
        newRuntime(),
      ]);
      const scene = await new Promise<import("phaser").Scene>((created) => {
        const config = { width: 64, height: 64, backgroundColor: 0x666666, banner: false, audio: { noAudio: true } };
        function create(this: import("phaser").Scene) {
          setTimeout(created, 0, this);
        }
        new Phaser.Game(adapter.withEffects(runtime, { ...config, scene: { create } }));
      });
      scene.game.loop.sleep();
      function look(x: number, y: number): number[] {
        for (let frame = 0; frame < 2; frame++) scene.game.step(0, 50);
        const gl = scene.game.context as unknown as WebGL2RenderingContext;
        return pixelAt(gl, x, y).slice(0, 3);
      }
      return { ...adapter, runtime, scene, look, mark: runtime.loadText(script) };
    }, MARK);
  }

  test("an object follows the camera, its container, its tint and its alpha", async ({ page }) => {
    const colors = await (
      await start(page)
    ).evaluate(({ EffectObject, runtime, scene, look, mark }) => {
      const effect = new EffectObject(scene, mark, 130, 40).setTint(0xff0000);
      scene.cameras.main.setScroll(100, 10);
      const colors: unknown[] = [look(30, 22), look(30, 38), probe(runtime, "math.round(e.bounds.left)").ask()];
      effect.setRotation(Math.PI / 2).setScale(2);
      colors.push(look(52, 36));
      scene.add.container(-20, 20, [effect]).setAlpha(0.5);
      return [...colors, look(32, 56)];
    });
    expect(colors).toEqual([RED, GREY, 100, RED, HALF_RED]);
  });

  test("an object is clipped by a small camera, and goes through a camera's filter", async ({ page }) => {
    const colors = await (
      await start(page)
    ).evaluate(({ EffectObject, scene, look, mark }) => {
      new EffectObject(scene, mark, 0, 16).setTint(0xff0000);
      scene.cameras.main.setViewport(20, 10, 40, 40);
      const colors = [look(22, 18), look(18, 18)];
      scene.cameras.main.filters.internal.addColorMatrix().colorMatrix.negative();
      return [...colors, look(22, 18), look(22, 42)];
    });
    expect(colors).toEqual([RED, GREY, [0, 255, 255], GREY]);
  });

  test("layers go on both sides of a sprite, and later sprites keep their blending", async ({ page }) => {
    const colors = await (
      await start(page)
    ).evaluate(({ EffectLayers, runtime, scene, look }) => {
      play(
        runtime,
        `return fx.effect { ${square("name = 'a', color = '#ff0000', layer = -1")}, ${square("name = 'b', color = '#0000ff', scale = 0.25")} }`,
      );
      new EffectLayers(scene, runtime, { highest: -1 });
      scene.add.image(24, 8, "__WHITE").setOrigin(0).setDisplaySize(64, 64).setTint(0x00ff00);
      new EffectLayers(scene, runtime, { lowest: 0 });
      scene.add.image(0, 0, "__WHITE").setOrigin(0).setDisplaySize(64, 8).setTint(0xff0000).setAlpha(0.5);
      return [look(20, 32), look(42, 32), look(32, 32), look(4, 4)];
    });
    expect(colors).toEqual([RED, GREEN, BLUE, HALF_RED]);
  });

  test("an object pauses and ends with its scene, and ends with its instance", async ({ page }) => {
    const seen = await (
      await start(page)
    ).evaluate(({ EffectObject, runtime, scene, look, mark }) => {
      const flash = new EffectObject(scene, runtime.loadText("return fx.emitter { burst = 1, lifetime = 0.05 }"));
      const { instance } = new EffectObject(scene, mark);
      const playsAfter = (change: () => unknown) => {
        const before = (change(), look(0, 0), instance.time);
        look(0, 0);
        return instance.time !== before;
      };
      const plays = [playsAfter(() => scene.scene.pause()), playsAfter(() => scene.scene.resume())];
      const isFlashGone = !flash.active && scene.children.length === 1;
      playsAfter(() => scene.scene.stop());
      return [plays, isFlashGone, instance.isActive];
    });
    expect(seen).toEqual([[false, true], true, false]);
  });

  test("an effect is drawn again after a lost context", async ({ page }) => {
    const colors = await (
      await start(page)
    ).evaluate(async ({ EffectObject, scene, look, mark }) => {
      new EffectObject(scene, mark, 20, 28).setTint(0xff0000);
      const before = look(20, 20);
      const { canvas, context } = scene.game;
      const loser = (context as WebGLRenderingContext).getExtension("WEBGL_lose_context")!;
      canvas.addEventListener("webglcontextlost", () => setTimeout(() => loser.restoreContext()));
      loser.loseContext();
      await new Promise((done) => canvas.addEventListener("webglcontextrestored", done));
      return [before, look(20, 20)];
    });
    expect(colors).toEqual([RED, RED]);
  });
});
