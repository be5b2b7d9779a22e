// Has the module's renderer draw into a host's context, and makes a new renderer after the context is lost.

import * as check from "../check.ts";
import { accept } from "../errors.ts";
import type { Session } from "../session.ts";
import type { Rectangle } from "../values.ts";
import { Camera } from "../wasm/moonspark.js";
import { HostObjects } from "./host-objects.ts";
import { orthographic } from "./matrix.ts";

export interface ContextOptions {
  /**
   * By default a draw leaves all of the context's state as it found it. A browser is slow to tell the blending, the write
   * masks and the unpack alignment, so with `false` a draw doesn't ask, and leaves those at WebGL's defaults.
   */
  keepsState?: boolean;
  /** `e.bounds` until the first draw. The default is the pixels of the drawing buffer. */
  bounds?: Rectangle;
}

export interface DrawOptions {
  /** sRGB red, green, blue and alpha, which multiply every colour. */
  tint?: ArrayLike<number>;
  /** Says that a float target holds linear light. An sRGB target is known to. */
  isLinear?: boolean;
}

export interface LayerOptions extends DrawOptions {
  /** The lowest layer to draw. By default there is no bound. */
  lowest?: number;
  /** The highest layer to draw. By default there is no bound. */
  highest?: number;
}

const DRAW_OPTIONS = ["tint", "isLinear"];
const LAYER_OPTIONS = [...DRAW_OPTIONS, "lowest", "highest"];
const NO_OPTIONS: LayerOptions = {};
const WHITE = [1, 1, 1, 1];

/** The first draw after an update gives the bounds. A draw of the whole runtime outranks a draw of one instance. */
const [NOT_DRAWN, INSTANCE_DRAWN, RUNTIME_DRAWN] = [0, 1, 2];

function layer(value: number | undefined, what: string, whenAbsent: number): number {
  if (value === undefined) return whenAbsent;
  return Math.max(-(2 ** 31), Math.min(check.between(value, what, -Infinity, Infinity), 2 ** 31 - 1));
}

interface Context {
  gl: WebGL2RenderingContext;
  host: HostObjects;
  keepsState: boolean;
  hasRenderer: boolean;
}

/** @internal */
export class Drawing {
  stepFraction: number | null = null;
  readonly #session: Session;
  readonly #camera = new Camera();
  /** A matrix, and then a tint. */
  readonly #numbers = new Float32Array(20);
  #context: Context | undefined;
  #drawn = NOT_DRAWN;
  #hasFixedBounds = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** A browser restores a context only if the default of this event is prevented. */
  readonly #onLoss = (event: Event) => {
    event.preventDefault();
    this.#session.core.destroy_renderer(true);
    if (this.#context) this.#context.hasRenderer = false;
  };

  setContext(gl: WebGL2RenderingContext | null, options: ContextOptions): void {
    const core = this.#session.core;
    if (gl !== null && typeof gl?.texStorage2D !== "function") check.refuse(gl, "the context", "a WebGL 2 context");
    check.options(options, "setContext's options", ["keepsState", "bounds"]);
    const keepsState = check.boolean(options.keepsState ?? true, "keepsState");
    const bounds = options.bounds && check.rectangle(options.bounds, "setContext's bounds");

    this.#context?.gl.canvas.removeEventListener("webglcontextlost", this.#onLoss);
    core.destroy_renderer(this.#context?.gl.isContextLost() ?? true);
    this.#context = gl ? { gl, host: new HostObjects(gl), keepsState, hasRenderer: false } : undefined;
    if (!gl) return;
    gl.canvas.addEventListener("webglcontextlost", this.#onLoss);
    const [left, top, right, bottom] = bounds ?? [0, 0, gl.canvas.width, gl.canvas.height];
    if (!this.#hasFixedBounds) accept(core.set_default_bounds(left, top, right, bottom));
  }

  setBounds(bounds: Rectangle | null): void {
    const core = this.#session.core;
    if (bounds) accept(core.set_default_bounds(bounds[0], bounds[1], bounds[2], bounds[3]));
    this.#hasFixedBounds = bounds !== null;
  }

  /** Comes before each update or step. */
  beginPicture(): void {
    this.#drawn = NOT_DRAWN;
  }

  /** Draws an instance that is drawn alone, or with `undefined` all the others. */
  draw(instance: bigint | undefined, matrix: ArrayLike<number> | undefined, options = NO_OPTIONS): void {
    check.options(options, "draw's options", instance === undefined ? LAYER_OPTIONS : DRAW_OPTIONS);
    const lowest = Math.ceil(layer(options.lowest, "draw's lowest", -(2 ** 31)));
    const highest = Math.floor(layer(options.highest, "draw's highest", 2 ** 31 - 1));
    const isLinear = check.boolean(options.isLinear ?? false, "draw's isLinear");
    const tint = check.numbers(options.tint ?? WHITE, "draw's tint", 4);
    if (matrix !== undefined) check.numbers(matrix, "draw's matrix", 16);

    const core = this.#session.core;
    const context = this.#context;
    if (!context) throw new Error("there is no context to draw into; give one to the runtime's setContext");
    const { gl, host } = context;
    if (gl.isContextLost()) return;
    if (matrix) this.#numbers.set(matrix);
    else this.#showViewport(gl);
    this.#numbers.set(tint, 16);
    this.#camera.set(this.#numbers, isLinear, this.stepFraction);
    const rank = instance === undefined ? RUNTIME_DRAWN : INSTANCE_DRAWN;
    if (rank > this.#drawn && !this.#hasFixedBounds && core.follow(this.#camera)) this.#drawn = rank;

    host.save();
    const failure = context.hasRenderer ? undefined : core.create_renderer(gl, host, context.keepsState);
    context.hasRenderer = failure === undefined;
    core.draw(this.#camera, instance, lowest, highest);
    host.restore();
    this.#session.deliverLog();
    if (!gl.isContextLost()) accept(failure);
  }

  #showViewport(gl: WebGL2RenderingContext): void {
    const viewport = gl.getParameter(gl.VIEWPORT) as Int32Array | null;
    orthographic(0, 0, viewport?.[2] || 1, viewport?.[3] || 1, this.#numbers);
  }

  dispose(): void {
    this.setContext(null, {});
    this.#camera.free();
  }
}
