// A fire among the sprites of Phaser.

import { createRuntime } from "moonspark";
import { EffectLayers, EffectObject, withEffects } from "moonspark/phaser";
import * as Phaser from "phaser";

import fireScript from "../effects/fire.lua";
import sparksScript from "../effects/sparks.lua";
import { FIRE, GROUND, HEIGHT, hero, heroAt, tree, TREES, WIDTH } from "../glade.ts";

const runtime = await createRuntime();
const [fire, sparks] = await Promise.all([runtime.load(fireScript), runtime.load(sparksScript)]);

class Glade extends Phaser.Scene {
  #walker!: Phaser.GameObjects.Image;

  create(): void {
    this.textures.addCanvas("tree", tree);
    this.textures.addCanvas("hero", hero);
    for (const { x, y } of TREES) this.add.image(x, y, "tree").setOrigin(0.5, 1).setDepth(y);
    this.#walker = this.add.image(0, 0, "hero").setOrigin(0.5, 1);
    new EffectObject(this, fire, FIRE.x, FIRE.y).setDepth(FIRE.y);

    // The instances that have no object of their own go on top.
    new EffectLayers(this, runtime).setDepth(HEIGHT);
    this.input.on("pointerdown", ({ worldX, worldY }: Phaser.Input.Pointer) => sparks.play(worldX, worldY));
  }

  override update(time: number): void {
    const { x, y } = heroAt(time / 1000);
    this.#walker.setPosition(x, y).setDepth(y);
  }
}

new Phaser.Game(withEffects(runtime, { width: WIDTH, height: HEIGHT, backgroundColor: GROUND, scene: Glade }));
