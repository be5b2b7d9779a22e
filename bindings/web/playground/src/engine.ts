// One instance of the editor's module, on a canvas. It recovers from a lost context, and reports a crash.

import type { Playground } from "../wasm/moonspark.js";
import { hideCover, showMessage } from "./cover.ts";
import { byId, download, element, messageOf } from "./dom.ts";
import { type Instance, instantiate, sourceOf } from "./module.ts";

export interface EngineEvents {
  frameEnded(): void;
  /** The engine can no longer be used. */
  crashed(cause: string): void;
}

/** A context that is lost again within this time is not replaced until the user asks. */
const CALM_MILLISECONDS = 10_000;
/** With `?controls` in the address, the canvas lists the editor's controls for a program that moves the mouse. */
const listsControls = new URLSearchParams(location.search).has("controls");

/** When Chromium emulates a phone, it reports a canvas's size in the wrong pixels, and the editor would be magnified. */
function matchPixelRatio(canvas: HTMLCanvasElement): void {
  const [width, height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  if (Math.abs(canvas.width - width) > 2 * devicePixelRatio) Object.assign(canvas, { width, height });
}

export class Engine {
  readonly #instance: Instance;
  readonly #playground: Playground;
  readonly #events: EngineEvents;
  readonly #alive = new AbortController();
  #canvas?: HTMLCanvasElement;
  #lostAt = -Infinity;

  static async start(module: WebAssembly.Module, events: EngineEvents): Promise<Engine> {
    const engine = new Engine(await instantiate(module), events);
    // A crash would leave the module's promise unsettled.
    const crashed = new Promise((resolve) => engine.#alive.signal.addEventListener("abort", resolve));
    await Promise.race([engine.#attach(), crashed]);
    return engine;
  }

  private constructor(instance: Instance, events: EngineEvents) {
    this.#instance = instance;
    this.#events = events;
    this.#playground = new instance.Playground({
      frameEnded: () => queueMicrotask(() => this.#frameEnded()),
      download,
      panicked: (message) => this.#crash(message),
    });
    addEventListener("error", (event) => {
      const source = sourceOf(event);
      // A module that has crashed can't remove its listeners, and each of them then throws.
      if (source && event.message.includes("Module terminated")) event.preventDefault();
      if (source === "latest") this.#crash(event.message);
    });
  }

  get isAlive(): boolean {
    return !this.#alive.signal.aborted;
  }

  /** Calls the module, and gives `undefined` if it has crashed. An error that the module returns is thrown. */
  call<Result>(work: (playground: Playground, instance: Instance) => Result): Result | undefined {
    if (!this.isAlive) return undefined;
    try {
      return work(this.#playground, this.#instance);
    } catch (error) {
      // The module's own errors are plain. A trap, an overflow of the stack or an error of the browser's is not.
      if (error instanceof Error && error.constructor === Error) throw error;
      this.#crash(messageOf(error));
      return undefined;
    }
  }

  #frameEnded(): void {
    if (!this.isAlive) return;
    if (this.#canvas) hideCover();
    if (listsControls && this.#canvas) this.#canvas.dataset.controls = this.call((it) => it.controls());
    this.#events.frameEnded();
  }

  async #attach(): Promise<void> {
    const canvas = element("canvas", { ariaLabel: "The effect and its controls" });
    const focused = document.activeElement;
    byId("canvas").replaceChildren(canvas);
    try {
      if (!canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false })) {
        throw new Error("The browser gave no WebGL 2 context.");
      }
      await this.#playground.attach(canvas, listsControls);
      this.#canvas = canvas;
      canvas.addEventListener("webglcontextlost", () => this.#replaceContext(), { signal: this.#alive.signal });
      new ResizeObserver(() => matchPixelRatio(canvas)).observe(canvas);
      // The editor takes the focus when it starts.
      if (focused instanceof HTMLElement && focused.isContentEditable) focused.focus();
    } catch (error) {
      if (this.isAlive) this.#offerToDraw(messageOf(error));
    }
  }

  #replaceContext(): void {
    this.#canvas = undefined;
    this.call((playground) => playground.detach());
    const isCalm = performance.now() - this.#lostAt > CALM_MILLISECONDS;
    this.#lostAt = performance.now();
    if (!this.isAlive) return;
    if (isCalm) void this.#attach();
    else this.#offerToDraw("The WebGL context was lost twice in a row.");
  }

  #offerToDraw(detail: string): void {
    showMessage({
      title: "The browser has stopped drawing",
      text: "Your work is not affected. If this keeps happening, the effect may be too heavy for this device.",
      detail,
      action: { label: "Draw again", run: () => void this.#attach() },
    });
  }

  /** It may be called from within the module, so the page hears of the crash once the module has been left. */
  #crash(cause: string): void {
    if (!this.isAlive) return;
    this.#alive.abort();
    queueMicrotask(() => {
      byId("canvas").replaceChildren();
      this.#canvas?.getContext("webgl2")?.getExtension("WEBGL_lose_context")?.loseContext();
      this.#events.crashed(cause);
    });
  }
}
