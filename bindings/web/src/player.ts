// Plays a runtime on a canvas of its own, in every frame of the page.

import * as check from "./check.ts";
import { contextOf } from "./drawing/context.ts";
import { orthographic } from "./drawing/matrix.ts";
import { createRuntime, type Runtime } from "./runtime.ts";
import { type Settings, SETTINGS } from "./settings.ts";
import type { Rectangle } from "./values.ts";
import { parse_color } from "./wasm/moonspark.js";

export interface PlayerSettings extends Settings {
  /** A colour such as `"#101018"`. By default the canvas is clear, and the page shows through. */
  background?: string;
}

/** Makes a runtime that updates and draws itself on a canvas. */
export async function createPlayer(canvas: HTMLCanvasElement, settings: PlayerSettings = {}): Promise<Player> {
  if (!(canvas instanceof HTMLCanvasElement)) check.refuse(canvas, "createPlayer's canvas", "a canvas element");
  const { background = "#00000000", ...others } = check.options(settings, "the settings", [...SETTINGS, "background"]);
  const runtime = await createRuntime(others);
  try {
    const color = parse_color(check.text(background, "the background"));
    if (!color) check.refuse(background, "the background", 'a colour such as "#101018"');
    return new Player(canvas, runtime, others, color);
  } catch (error) {
    runtime.dispose();
    throw error;
  }
}

/** Unless CSS sizes it, a canvas is as large as its pixels are many. This keeps its size when it is given more pixels. */
function keepSize(canvas: HTMLCanvasElement): void {
  // An earlier player has done this, and has since changed the number of pixels.
  if (canvas.style.containIntrinsicSize) return;
  const { width, height } = canvas;
  if (getComputedStyle(canvas).aspectRatio.startsWith("auto")) canvas.style.aspectRatio = `${width} / ${height}`;
  Object.assign(canvas.style, { contain: "size", containIntrinsicSize: `${width}px ${height}px` });
}

export class Player {
  readonly canvas: HTMLCanvasElement;
  readonly runtime: Runtime;
  /** Stops time. The canvas is still drawn, and new instances still appear. */
  isPaused = false;
  readonly #gl: WebGL2RenderingContext;
  /** Premultiplied. */
  readonly #background: Float32Array;
  readonly #pixelsPerUnit: number;
  readonly #isYUp: boolean;
  readonly #matrix = new Float32Array(16);
  readonly #resizes = new ResizeObserver(() => (this.#measure(), this.#draw()));
  /** The canvas's size in CSS pixels, when it last had one. */
  #width: number;
  #height: number;
  #chosenView: Rectangle | null = null;
  #request: number;
  #lastTime: number | undefined;

  /** @internal */
  constructor(canvas: HTMLCanvasElement, runtime: Runtime, settings: Settings, color: Float64Array) {
    this.canvas = canvas;
    this.runtime = runtime;
    this.#gl = contextOf(canvas, { antialias: false, depth: false });
    this.#background = Float32Array.from(color, (part, index) => (index < 3 ? part * (color[3] ?? 1) : part));
    this.#pixelsPerUnit = settings.pixelsPerUnit ?? 1;
    this.#isYUp = settings.yUp ?? false;
    [this.#width, this.#height] = [canvas.width || 1, canvas.height || 1];

    keepSize(canvas);
    this.#measure();
    this.#resizes.observe(canvas);
    runtime.setContext(this.#gl, { keepsState: false, bounds: this.view });
    document.addEventListener("visibilitychange", this.#skipHiddenTime);
    this.#request = requestAnimationFrame(this.#frame);
  }

  /** The canvas's width in the game's units, which are CSS pixels unless there is a `pixelsPerUnit`. */
  get width(): number {
    return this.#width / this.#pixelsPerUnit;
  }

  get height(): number {
    return this.#height / this.#pixelsPerUnit;
  }

  /** The part of the world that fills the canvas. By default, or if it is set to `null`, that is `width` by `height` from 0, 0. */
  get view(): Rectangle {
    return this.#chosenView ?? (this.#isYUp ? [0, this.height, this.width, 0] : [0, 0, this.width, this.height]);
  }

  set view(view: Rectangle | null) {
    if (view !== null) {
      check.rectangle(view, "the view");
      if (view[0] === view[2] || view[1] === view[3]) throw new RangeError("the view must have a width and a height");
    }
    this.#chosenView = view && [view[0], view[1], view[2], view[3]];
    this.#aim();
  }

  #aim(): void {
    orthographic(...this.view, this.#matrix);
  }

  #measure(): void {
    const style = getComputedStyle(this.canvas);
    const [width, height] = [
      this.canvas.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight),
      this.canvas.clientHeight - parseFloat(style.paddingTop) - parseFloat(style.paddingBottom),
    ];
    if (width > 0 && height > 0) [this.#width, this.#height] = [width, height];
    this.#aim();
  }

  /** A hidden page has no frames, and its effects go on from where they were. */
  readonly #skipHiddenTime = () => (this.#lastTime = undefined);

  readonly #frame = (time: number) => {
    if (this.runtime.isDisposed) return this.dispose();
    this.#request = requestAnimationFrame(this.#frame);
    const seconds = this.isPaused ? 0 : (time - (this.#lastTime ?? time)) / 1000;
    this.#lastTime = time;
    try {
      this.runtime.update(seconds);
      this.#draw();
    } catch (error) {
      // Only a module that has trapped throws here, and it would do so in every frame.
      cancelAnimationFrame(this.#request);
      throw error;
    }
  };

  #draw(): void {
    if (this.runtime.isDisposed) return;
    const { canvas } = this;
    const gl = this.#gl;
    // The ratio changes with the zoom, and when the window moves to another screen.
    const width = Math.max(1, Math.round(this.#width * devicePixelRatio));
    const height = Math.max(1, Math.round(this.#height * devicePixelRatio));
    if (canvas.width !== width) canvas.width = width;
    if (canvas.height !== height) canvas.height = height;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clearBufferfv(gl.COLOR, 0, this.#background);
    this.runtime.draw(this.#matrix);
  }

  /** Stops playing, and disposes of the runtime. */
  dispose(): void {
    cancelAnimationFrame(this.#request);
    this.#resizes.disconnect();
    document.removeEventListener("visibilitychange", this.#skipHiddenTime);
    this.runtime.dispose();
  }
}
