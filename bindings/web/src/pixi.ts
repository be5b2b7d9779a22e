// Effects among the containers of PixiJS 8, on its WebGL renderer.

import {
  type Application,
  type Bounds,
  Matrix,
  RenderContainer,
  type Renderer,
  State,
  type Ticker,
  UPDATE_PRIORITY,
  WebGLRenderer,
} from "pixi.js";

import { Follower, type FollowerOptions } from "./adapters/follower.ts";
import type { LayerOptions } from "./drawing/drawing.ts";
import { fromAffine } from "./drawing/matrix.ts";
import type { Effect } from "./effect.ts";
import { UnsupportedError } from "./errors.ts";
import type { Instance } from "./instance.ts";
import type { Runtime } from "./runtime.ts";

/** Makes a runtime draw with an application's renderer, and update with its ticker. Gives a function that undoes that. */
export function attach(runtime: Runtime, { renderer, ticker }: Pick<Application, "renderer" | "ticker">): () => void {
  if (!renderer) throw new Error("the application has no renderer yet; wait for its init()");
  if (!(renderer instanceof WebGLRenderer) || renderer.context.webGLVersion !== 2) {
    throw new UnsupportedError('Moonspark needs PixiJS to draw with WebGL 2. Give its init() { preference: "webgl" }.');
  }
  const { width, height } = renderer.screen;
  runtime.setContext(renderer.gl, { keepsState: false, bounds: [0, 0, width, height] });
  const update = ({ deltaMS }: Ticker) => (runtime.isDisposed ? detach() : runtime.update(deltaMS / 1000));
  const detach = () => {
    ticker.remove(update);
    if (!runtime.isDisposed) runtime.setContext(null);
  };
  // This comes after the game's own listeners, and before the application renders.
  ticker.add(update, undefined, UPDATE_PRIORITY.LOW + 1);
  return detach;
}

const [toClip, toScreen, inverse, matrix] = [new Matrix(), new Matrix(), new Matrix(), new Float32Array(16)];
const tinted = { tint: new Float32Array(4) };
const FLAT = State.for2d();

/** Sets `matrix` and `tinted` for drawing a container, in a space that has this transform within its render group. */
function aim(renderer: Renderer, container: RenderContainer, transform: Matrix): void {
  const { projectionMatrix, worldTransformMatrix, worldColor, offset } = renderer.globalUniforms.globalUniformData;
  toScreen.appendFrom(transform, worldTransformMatrix).translate(-offset.x, -offset.y);
  fromAffine(toClip.appendFrom(toScreen, projectionMatrix), matrix);
  for (let part = 0; part < 4; part++) {
    const shift = 8 * part;
    tinted.tint[part] = (((container.groupColorAlpha >>> shift) & 255) * ((worldColor >>> shift) & 255)) / 255 ** 2;
  }
  // The last thing that PixiJS drew may have left the depth test on.
  (renderer as WebGLRenderer).state.set(FLAT);
}

/** PixiJS remembers the blending that it has set, so it is made to set that again. */
function handBack(renderer: Renderer): void {
  const { state } = renderer as WebGLRenderer;
  state.forceState(FLAT);
  state.setBlendMode("none");
  state.setBlendMode("normal");
}

/**
 * One instance of an effect, which sorts among its siblings as a sprite does.
 *
 * Its position, rotation and `scale.x` move the instance within its parent, so particles that are already born stay behind.
 * Its tint and alpha apply too.
 */
export class EffectContainer extends RenderContainer {
  readonly instance: Instance;
  readonly #follower: Follower;

  constructor(effect: Effect, { x = 0, y = 0, ...options }: FollowerOptions & { x?: number; y?: number } = {}) {
    super({ label: "EffectContainer", x, y });
    this.#follower = new Follower(effect, this, () => this.scale.x, options);
    this.instance = this.#follower.instance;
  }

  /** The transform from its parent's space to its own. */
  #fromParent(): Matrix {
    this.updateLocalTransform();
    return inverse.copyFrom(this.localTransform).invert();
  }

  /** Its particles move in every frame, so its bounds are never kept. */
  override get bounds(): Bounds {
    const extent = this.instance.getExtent();
    this._bounds.clear();
    if (extent && this.scale.x * this.scale.y !== 0) this._bounds.addFrame(...extent, this.#fromParent());
    return this._bounds;
  }

  override render(renderer: Renderer): void {
    aim(renderer, this, this.isRenderGroup || !this.parent ? this.#fromParent() : this.parent.groupTransform);
    this.instance.draw(matrix, tinted);
    handBack(renderer);
  }

  override destroy(options?: Parameters<RenderContainer["destroy"]>[0]): void {
    this.#follower.remove();
    super.destroy(options);
  }
}

/** Draws the instances that have no container of their own, or some of their layers, with this container's transform. */
export class EffectLayers extends RenderContainer {
  readonly #runtime: Runtime;
  readonly #options: LayerOptions;

  constructor(runtime: Runtime, layers: Pick<LayerOptions, "lowest" | "highest"> = {}) {
    super({ label: "EffectLayers" });
    this.#runtime = runtime;
    this.#options = { ...layers, ...tinted };
  }

  override render(renderer: Renderer): void {
    if (this.#runtime.isDisposed) return;
    aim(renderer, this, this.groupTransform);
    this.#runtime.draw(matrix, this.#options);
    handBack(renderer);
  }
}
