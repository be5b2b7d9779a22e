// Effects among the game objects of Phaser 4.

import * as Phaser from "phaser";

import { Follower, type FollowerOptions } from "./adapters/follower.ts";
import { contextOf } from "./drawing/context.ts";
import type { LayerOptions } from "./drawing/drawing.ts";
import { fromAffine } from "./drawing/matrix.ts";
import type { Effect } from "./effect.ts";
import type { Instance } from "./instance.ts";
import type { Runtime } from "./runtime.ts";

type DrawingContext = Phaser.Renderer.WebGL.DrawingContext;
type TransformMatrix = Phaser.GameObjects.Components.TransformMatrix;

/** Gives a game's config with a WebGL 2 context, which Phaser doesn't choose itself. That game updates the runtime. */
export function withEffects(runtime: Runtime, config: Phaser.Types.Core.GameConfig): Phaser.Types.Core.GameConfig {
  const canvas = config.canvas ?? document.createElement("canvas");
  const read = new Phaser.Core.Config(config);
  const gl = contextOf(canvas, {
    alpha: read.transparent,
    antialias: read.antialiasGL,
    desynchronized: read.desynchronized,
    failIfMajorPerformanceCaveat: read.failIfMajorPerformanceCaveat,
    powerPreference: read.powerPreference as WebGLPowerPreference,
    premultipliedAlpha: read.premultipliedAlpha,
    preserveDrawingBuffer: read.preserveDrawingBuffer,
    stencil: read.stencil,
  });

  function preBoot(game: Phaser.Game): void {
    game.events.on(Phaser.Core.Events.POST_STEP, (_time: number, delta: number) => {
      if (!runtime.isDisposed) runtime.update(delta / 1000);
    });
    // The canvas has its size by then. Phaser sets all of its state again after each `Extern`.
    game.events.once(
      Phaser.Core.Events.READY,
      () => runtime.isDisposed || runtime.setContext(gl, { keepsState: false }),
    );
    game.events.once(Phaser.Core.Events.DESTROY, () => runtime.isDisposed || runtime.setContext(null));
    config.callbacks?.preBoot?.(game);
  }
  const context = gl as unknown as CanvasRenderingContext2D;
  return { ...config, type: Phaser.WEBGL, canvas, context, callbacks: { ...config.callbacks, preBoot } };
}

const [toClip, local] = [0, 1].map(() => new Phaser.GameObjects.Components.TransformMatrix()) as [
  TransformMatrix,
  TransformMatrix,
];
const matrix = new Float32Array(16);
const tinted = { tint: new Float32Array(4) };

/** Binds the camera's target, and sets `toClip` and `tinted` for an object with this transform. */
function aim(object: Phaser.GameObjects.Extern, context: DrawingContext, transform: TransformMatrix): void {
  context.beginDraw();
  toClip.setTransform(2 / context.width, 0, 0, -2 / context.height, -1, 1).multiply(transform);
  for (let part = 0; part < 3; part++) tinted.tint[part] = ((object.tintTopLeft >>> (16 - 8 * part)) & 255) / 255;
  tinted.tint[3] = object.alphaTopLeft;
}

/**
 * One instance of an effect, which sorts by its depth as a sprite does. It is added to its scene, and pauses with it.
 *
 * Its position, rotation and `scaleX` move the instance, so particles that are already born stay behind. Its tint and alpha
 * apply too.
 */
export class EffectObject extends Phaser.GameObjects.Extern {
  readonly instance: Instance;

  constructor(scene: Phaser.Scene, effect: Effect, x = 0, y = 0, options: FollowerOptions = {}) {
    super(scene);
    this.setPosition(x, y);
    const follower = new Follower(effect, this, () => (this.flipX ? -this.scaleX : this.scaleX), options);
    this.instance = follower.instance;

    const { PAUSE, SLEEP, RESUME, WAKE } = Phaser.Scenes.Events;
    const { events } = scene.sys;
    const pause = () => this.instance.setPaused(true);
    const resume = () => this.instance.setPaused(false);
    events.on(PAUSE, pause).on(SLEEP, pause).on(RESUME, resume).on(WAKE, resume);
    this.once(Phaser.GameObjects.Events.DESTROY, () => {
      events.off(PAUSE, pause).off(SLEEP, pause).off(RESUME, resume).off(WAKE, resume);
      follower.remove();
    });
    scene.add.existing(this);
  }

  override render(_renderer: unknown, context: DrawingContext, transform: TransformMatrix): void {
    if (this.scaleX * this.scaleY === 0) return;
    aim(this, context, transform);
    // The instance has the object's own transform already.
    toClip.multiply(local.applyITRS(this.x, this.y, this.rotation, this.scaleX, this.scaleY).invert());
    this.instance.draw(fromAffine(toClip, matrix), tinted);
  }
}

/** Draws the instances that have no object of their own, or some of their layers, at its depth. It is added to its scene. */
export class EffectLayers extends Phaser.GameObjects.Extern {
  readonly #runtime: Runtime;
  readonly #options: LayerOptions;

  constructor(scene: Phaser.Scene, runtime: Runtime, layers: Pick<LayerOptions, "lowest" | "highest"> = {}) {
    super(scene);
    this.#runtime = runtime;
    this.#options = { ...layers, ...tinted };
    scene.add.existing(this);
  }

  override render(_renderer: unknown, context: DrawingContext, transform: TransformMatrix): void {
    if (this.#runtime.isDisposed) return;
    aim(this, context, transform);
    this.#runtime.draw(fromAffine(toClip, matrix), this.#options);
  }
}
