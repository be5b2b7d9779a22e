// Holds effects and the world that they play in, steps them, and draws them.

import * as check from "./check.ts";
import { Collider, type Shape } from "./collider.ts";
import type { ContextOptions, LayerOptions } from "./drawing/drawing.ts";
import { Effect } from "./effect.ts";
import { accept } from "./errors.ts";
import type { RuntimeEvents } from "./events.ts";
import { EffectFiles } from "./files/effect-files.ts";
import { type EffectSource, type LoadOptions, open, textOrigin } from "./files/origins.ts";
import { type Pixels, pixelsOf } from "./files/pixels.ts";
import { SAVE_EVENT } from "./files/saves.ts";
import { addressOf, Site } from "./files/site.ts";
import { init } from "./module.ts";
import type { Stats } from "./reports.ts";
import { Mask, Resource, Snapshot, Texture } from "./resources.ts";
import { Session } from "./session.ts";
import { readSettings, type Settings } from "./settings.ts";
import { pushValue, type Rectangle, type Value } from "./values.ts";
import * as wasm from "./wasm/moonspark.js";

/** Makes a runtime, once the WebAssembly module has started. It needs no canvas until it draws. */
export async function createRuntime(settings: Settings = {}): Promise<Runtime> {
  await init();
  return new Runtime(settings);
}

export class Runtime {
  readonly #session: Session;
  readonly #site = new Site();
  readonly #onSave = (event: Event) => void this.#refresh((event as CustomEvent<string | object>).detail);

  /** @internal */
  constructor(settings: Settings) {
    const read = readSettings(settings);
    this.#session = new Session(read);
    read.free();
    addEventListener(SAVE_EVENT, this.#onSave);
  }

  get #core(): wasm.Core {
    return this.#session.core;
  }

  // Effects and their files

  /**
   * Loads the script or the pack at a URL, the bytes of a pack, or a script that was imported through the Vite plugin.
   * A script's modules and images are fetched with it. A fault in any of them is a `ScriptError`.
   */
  async load(source: EffectSource, options: LoadOptions = {}): Promise<Effect> {
    void this.#core;
    const files = new EffectFiles(this.#session, await open(source, options, this.#site));
    try {
      await files.fetchReferences();
      const id = await files.load({ keepsLog: true });
      void this.#core;
      return new Effect(this, this.#session, files, id);
    } catch (error) {
      files.dispose();
      throw error;
    }
  }

  /** Loads a script that needs no other file, at once. `name` is what messages call it. */
  loadText(script: string, name = "script.lua"): Effect {
    const origin = textOrigin(check.text(script, "loadText's script"), check.text(name, "loadText's name"));
    const files = new EffectFiles(this.#session, origin);
    try {
      return new Effect(this, this.#session, files, files.loadAlone(origin.bytes));
    } catch (error) {
      files.dispose();
      throw error;
    }
  }

  /**
   * Puts a file in memory, in front of the one at a URL; or with `null`, takes it out. The effects that use the file have
   * reloaded when the promise is fulfilled. A version that fails gives an `error` event.
   */
  async setFile(url: string | URL, contents: string | BufferSource | null): Promise<void> {
    void this.#core;
    await this.#refresh(this.#site.setFile(url, contents));
  }

  /** Reloads the effects that use the file at a URL, or that are from a bundle. */
  async #refresh(changed: string | object): Promise<void> {
    const key = typeof changed === "string" ? addressOf(changed) : changed;
    const users = [...this.#session.effects.values()].filter((effect) => effect.files.uses(key));
    await Promise.all(users.map((effect) => effect.refresh()));
  }

  /** Copies an image, for an instance's `setTexture`. */
  createTexture(image: Pixels | TexImageSource): Texture {
    void this.#core;
    const { width, height, data } = pixelsOf(image, "createTexture's image");
    return new Texture(this.#session, new wasm.Texture(width, height, data));
  }

  /** Finds an image's pixels whose alpha is above 0, for an instance's `setMask`. Births take their colours if `hasColors`. */
  createMask(image: Pixels | TexImageSource, options: { hasColors?: boolean } = {}): Mask {
    void this.#core;
    const { hasColors = false } = check.options(options, "createMask's options", ["hasColors"]);
    const { width, height, data } = pixelsOf(image, "createMask's image");
    return new Mask(this.#session, new wasm.Mask(width, height, data, check.boolean(hasColors, "hasColors")));
  }

  // Events

  /** Adds a listener, and gives a function that removes it. A listener may call any method of the runtime. */
  on<Type extends keyof RuntimeEvents>(type: Type, listener: (event: RuntimeEvents[Type]) => void): () => void {
    this.#session.events.on(type, listener);
    return () => this.off(type, listener);
  }

  off<Type extends keyof RuntimeEvents>(type: Type, listener: (event: RuntimeEvents[Type]) => void): void {
    this.#session.events.off(type, listener);
  }

  // Time

  /** Takes the steps that fit in so many seconds, or at most 0.25, and then calls the listeners. */
  update(seconds: number): void {
    check.number(seconds, "update's seconds");
    this.#begin()?.update(seconds);
    this.#session.deliverEvents();
  }

  /** Like `update`, but takes exactly one step, for a game with a fixed step of its own. */
  step(): void {
    this.#begin()?.step();
    this.#session.deliverEvents();
  }

  /** `undefined` if a listener has disposed of the runtime. */
  #begin(): wasm.Core | undefined {
    void this.#core;
    this.#session.events.emit("update", undefined);
    this.#session.drawing.beginPicture();
    return this.#session.liveCore;
  }

  /** For a game that calls `step`: draws show the moment from the step before the last (0) to the last (1). */
  setStepFraction(fraction: number | null): void {
    this.#session.drawing.stepFraction =
      fraction === null ? null : check.number(fraction, "setStepFraction's fraction");
  }

  /** Bounds an update's time on its steps after the first. The default is 0.016, and `Infinity` is no bound. */
  setUpdateBudget(seconds: number): void {
    this.#core.set_update_budget(check.between(seconds, "setUpdateBudget's seconds", 0, Infinity));
  }

  /** Bounds an update's time on `prewarm` and on late starts. The default is 0.004, and `Infinity` is no bound. */
  setPrewarmBudget(seconds: number): void {
    this.#core.set_prewarm_budget(check.between(seconds, "setPrewarmBudget's seconds", 0, Infinity));
  }

  /** Multiplies the time scales of a group's instances by `factor`, from 0 to 16. */
  setGroupTimeScale(group: number, factor: number): void {
    check.count(group, "setGroupTimeScale's group");
    accept(this.#core.set_group_time_scale(group, check.number(factor, "setGroupTimeScale's factor")));
  }

  /** Copies all that plays: instances, particles, scripts' variables, colliders, shared values and the time. */
  createSnapshot(): Snapshot {
    const snapshot = new Snapshot(this.#session, this.#core.snapshot());
    snapshot.instances = new Map(this.#session.instances);
    return snapshot;
  }

  /** Goes back to a snapshot, which can be used again. It throws if an effect that was playing has since been reloaded. */
  restore(snapshot: Snapshot): void {
    accept(this.#core.restore(Resource.handleOf(snapshot, Snapshot, "the snapshot", this.#session)));
    this.#session.instances = new Map(snapshot.instances);
    this.#session.hasRemovedMany = true;
  }

  // Instances

  /** Takes all instances away at once, with no `finish` events. The effects stay loaded. */
  removeAll(): void {
    this.#core.remove_all();
    this.#session.hasRemovedMany = true;
  }

  /** Takes a group's instances away at once, with no `finish` events. */
  removeGroup(group: number): void {
    this.#core.remove_group(check.count(group, "removeGroup's group"));
    this.#session.hasRemovedMany = true;
  }

  /** Thins out every emitter that isn't `essential`, from 1 for all its particles to 0 for none. */
  setQuality(quality: number): void {
    accept(this.#core.set_quality(check.number(quality, "setQuality's quality")));
  }

  // The world

  addCollider(shape: Shape): Collider {
    return new Collider(this.#session, shape);
  }

  /** Sets what scripts see as `e.shared[name]`; or with `null`, removes it. */
  share(name: string, value: Value): void {
    check.text(name, "share's name");
    void this.#core;
    pushValue(value);
    accept(this.#core.share(name));
  }

  /**
   * Sets a field, which scripts call with a place: `e.shared[name](x, y)`. `values` go cell by cell, in rows from the top,
   * with 1 to 4 numbers for each cell.
   */
  shareField(name: string, columns: number, rows: number, area: Rectangle, values: ArrayLike<number>): void {
    const outcome = this.#core.share_field(
      check.text(name, "shareField's name"),
      check.count(columns, "shareField's columns"),
      check.count(rows, "shareField's rows"),
      Float32Array.from(check.rectangle(area, "shareField's area")),
      values instanceof Float32Array ? values : Float32Array.from(check.numbers(values, "shareField's values")),
    );
    accept(outcome);
  }

  /** Makes a point into 0, 0, by moving instances, particles, colliders, fields, the view and the bounds with no travel. */
  shiftOrigin(x: number, y: number): void {
    accept(this.#core.shift_origin(check.number(x, "shiftOrigin's x"), check.number(y, "shiftOrigin's y")));
  }

  // Drawing

  /** Gives the context to draw into; or with `null`, frees all that the runtime has made in its context. */
  setContext(gl: WebGL2RenderingContext | null, options: ContextOptions = {}): void {
    this.#session.drawing.setContext(gl, options);
  }

  /**
   * Draws into the framebuffer and the viewport that are bound. `matrix` is 16 numbers by columns, from the world to clip
   * space, as `orthographic` gives. By default a unit is a pixel of the viewport, from its top left.
   */
  draw(matrix?: ArrayLike<number>, options?: LayerOptions): void {
    this.#session.drawing.draw(undefined, matrix, options);
  }

  /** Fixes `e.bounds` for the instances that have no bounds of their own; or with `null`, makes it follow the camera. */
  setBounds(bounds: Rectangle | null): void {
    this.#session.drawing.setBounds(bounds === null ? null : check.rectangle(bounds, "setBounds's bounds"));
  }

  /** Says what is in view, for culling and `setPausedOutOfView`. With `null`, the view is what the draws show. */
  setView(view: Rectangle | null): void {
    if (view === null) return this.#core.clear_view();
    check.rectangle(view, "setView's view");
    accept(this.#core.set_view(view[0], view[1], view[2], view[3]));
  }

  /**
   * Within a layer, `"played"` draws each instance whole. `"emitter"` draws all instances' first emitters, then their
   * second, so that instances that overlap share draw calls too.
   */
  setDrawOrder(order: "played" | "emitter"): void {
    this.#core.set_order_by_emitter(check.choice(order, "a draw order", ["played", "emitter"]) === "emitter");
  }

  // Statistics

  get particleCount(): number {
    return this.#core.particles();
  }

  /** The draw calls of the present picture. */
  get drawCalls(): number {
    return this.#core.draw_calls();
  }

  getStats(): Stats {
    return this.#core.stats() as Stats;
  }

  get isDisposed(): boolean {
    return this.#session.liveCore === undefined;
  }

  /** Frees it, with its effects, snapshots, textures and masks, and all that it has made in its context. */
  dispose(): void {
    removeEventListener(SAVE_EVENT, this.#onSave);
    this.#session.dispose();
  }
}
