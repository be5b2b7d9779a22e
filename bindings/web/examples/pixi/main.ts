// A fire among the sprites of PixiJS.

import { createRuntime } from "moonspark";
import { attach, EffectContainer, EffectLayers } from "moonspark/pixi";
import { Application, Container, Sprite, Texture } from "pixi.js";

import fireScript from "../effects/fire.lua";
import sparksScript from "../effects/sparks.lua";
import { FIRE, GROUND, HEIGHT, hero, heroAt, tree, TREES, WIDTH } from "../glade.ts";

async function main(): Promise<void> {
  const app = new Application();
  const size = { width: WIDTH, height: HEIGHT, resolution: devicePixelRatio, autoDensity: true };
  await app.init({ ...size, background: GROUND, preference: "webgl" });
  document.body.append(app.canvas);

  const runtime = await createRuntime();
  attach(runtime, app);
  const [fire, sparks] = await Promise.all([runtime.load(fireScript), runtime.load(sparksScript)]);

  const world = app.stage.addChild(new Container({ sortableChildren: true }));
  const stand = (image: HTMLCanvasElement, place: { x: number; y: number }) =>
    world.addChild(new Sprite({ texture: Texture.from(image), anchor: { x: 0.5, y: 1 }, ...place, zIndex: place.y }));
  for (const place of TREES) stand(tree, place);
  const walker = stand(hero, heroAt(0));
  world.addChild(new EffectContainer(fire, FIRE)).zIndex = FIRE.y;

  // The instances that have no container of their own go on top.
  app.stage.addChild(new EffectLayers(runtime));
  app.canvas.onpointerdown = (event) => sparks.play(event.offsetX, event.offsetY);

  app.ticker.add(({ lastTime }) => {
    walker.position.copyFrom(heroAt(lastTime / 1000));
    walker.zIndex = walker.y;
  });
}

void main();
