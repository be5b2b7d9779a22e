// One playing of an effect.

import * as check from "./check.ts";
import type { DrawOptions } from "./drawing/drawing.ts";
import type { Effect } from "./effect.ts";
import { accept } from "./errors.ts";
import { Mask, Resource, Texture } from "./resources.ts";
import type { Session } from "./session.ts";
import { pushValue, type Rectangle, type Value } from "./values.ts";
import type { Core } from "./wasm/moonspark.js";

/** From an effect's `play`. Once it has finished or been removed, its methods do nothing. */
export class Instance {
  readonly effect: Effect;
  readonly #session: Session;
  readonly #id: bigint;

  /** @internal */
  constructor(session: Session, effect: Effect, id: bigint) {
    this.effect = effect;
    this.#session = session;
    this.#id = id;
    session.instances.set(id, this);
  }

  get #core(): Core | undefined {
    return this.#session.liveCore;
  }

  /** Whether it is still there. */
  get isActive(): boolean {
    return this.time !== undefined;
  }

  /** Its `e.time`, or `undefined` once it is gone. */
  get time(): number | undefined {
    const time = this.#core?.time(this.#id);
    return Number.isNaN(time) ? undefined : time;
  }

  /** Says where it is now. It travels there in a straight line during the next update, with births on the way. */
  moveTo(x: number, y: number): void {
    this.#core?.move_to(this.#id, check.number(x, "moveTo's x"), check.number(y, "moveTo's y"));
  }

  /** Puts it somewhere with no travel: no velocity, no births on the way and no ribbon across the gap. */
  setPosition(x: number, y: number): void {
    this.#core?.teleport(this.#id, check.number(x, "setPosition's x"), check.number(y, "setPosition's y"));
  }

  /** Turns it to an angle, by the shortest arc during the next update. */
  setRotation(radians: number): void {
    this.#core?.set_rotation(this.#id, check.number(radians, "setRotation's radians"));
  }

  setScale(scale: number): void {
    this.#core?.set_scale(this.#id, check.number(scale, "setScale's scale"));
  }

  /** Mirrors it left to right, as when a character turns. A flip comes before the rotation. */
  setFlipped(isFlipped: boolean): void {
    this.#core?.set_flip(this.#id, check.boolean(isFlipped, "setFlipped's isFlipped"));
  }

  /** Makes its steps `factor` times as long, from 0 to 16. */
  setTimeScale(factor: number): void {
    accept(this.#core?.set_time_scale(this.#id, check.number(factor, "setTimeScale's factor")));
  }

  /** Moves it to a group, whose time scale multiplies its own. The default is group 0. */
  setGroup(group: number): void {
    this.#core?.set_group(this.#id, check.count(group, "setGroup's group"));
  }

  /** At the limit on particles, its births replace the oldest particles of instances with a lower priority. */
  setPriority(priority: number): void {
    this.#core?.set_priority(this.#id, check.integer(priority, "setPriority's priority"));
  }

  /** Hides it or shows it. It plays on meanwhile. */
  setVisible(isVisible: boolean): void {
    this.#core?.set_visible(this.#id, check.boolean(isVisible, "setVisible's isVisible"));
  }

  /** Freezes it, or lets it go on. It is still drawn. */
  setPaused(isPaused: boolean): void {
    this.#core?.set_paused(this.#id, check.boolean(isPaused, "setPaused's isPaused"));
  }

  /** Makes it wait while it is more than `margin` outside the view; or with `null`, play on wherever it is. */
  setPausedOutOfView(margin: number | null): void {
    if (margin !== null) check.number(margin, "setPausedOutOfView's margin");
    this.#core?.set_paused_out_of_view(this.#id, margin);
  }

  /** Sets the number that is added to the `layer` of each of its emitters. */
  setLayerOffset(offset: number): void {
    this.#core?.set_layer_offset(this.#id, check.integer(offset, "setLayerOffset's offset"));
  }

  /** Gives its `e.bounds`, which then no longer follows the camera. */
  setBounds(bounds: Rectangle): void {
    check.rectangle(bounds, "setBounds's bounds");
    this.#core?.set_bounds(this.#id, bounds[0], bounds[1], bounds[2], bounds[3]);
  }

  /** Leaves it out of the runtime's `draw`, so that its own `draw` can sort it among the game's sprites. */
  setDrawnAlone(isAlone: boolean): void {
    this.#core?.set_drawn_alone(this.#id, check.boolean(isAlone, "setDrawnAlone's isAlone"));
  }

  /** Draws an instance that is drawn alone. The arguments are as for the runtime's `draw`. */
  draw(matrix?: ArrayLike<number>, options?: DrawOptions): void {
    if (this.#core) this.#session.drawing.draw(this.#id, matrix, options);
  }

  /**
   * Sets a param, or with `null` gives it its default. A colour is `"#rrggbb"` or `[r, g, b, a]`, with parts from 0 to 1.
   * A pair, a range, a curve or a gradient is an array.
   */
  set(param: string, value: Exclude<Value, undefined>): void {
    check.text(param, "a param's name");
    if (value === undefined) check.refuse(value, `the param '${param}'`, "a value, or null for its default");
    if (!this.#core) return;
    pushValue(value);
    const failure = this.#core?.set(this.#id, param);
    if (typeof failure === "string" && failure.includes("colour") && typeof value === "object") {
      throw new Error(`${failure}; the parts of a colour are from 0 to 1`);
    }
    accept(failure);
  }

  /** A param's present value, or `undefined` once the instance is gone. */
  get(param: string): Value {
    const value = this.#core?.get(this.#id, check.text(param, "a param's name")) as Value;
    if (value !== undefined || !this.isActive) return value;
    const names = this.effect.getParams().map(({ name }) => name);
    throw new Error(
      `unknown param '${param}'; ${names.length ? `the choices are ${names.join(", ")}` : "there are none"}`,
    );
  }

  /** Has one of the script's `events` called in the next step. False if the instance is gone, or the event was dropped. */
  send(event: string, args?: Value): boolean {
    check.text(event, "an event's name");
    if (!this.#core) return false;
    pushValue(args);
    const isQueued = this.#core?.send(this.#id, event) ?? false;
    if (!isQueued) this.#session.deliverLog();
    return isQueued;
  }

  /** Makes an emitter's births fall on a mask, centred on the instance; or with `null`, on its own `shape` again. */
  setMask(emitter: string, mask: Mask | null): void {
    check.text(emitter, "an emitter's name");
    if (mask === null) accept(this.#core?.clear_mask(this.#id, emitter));
    else accept(this.#core?.set_mask(this.#id, emitter, Resource.handleOf(mask, Mask, "the mask", this.#session)));
  }

  /** Makes an emitter draw a texture, cut into the emitter's columns and rows; or with `null`, its own again. */
  setTexture(emitter: string, texture: Texture | null): void {
    check.text(emitter, "an emitter's name");
    if (texture === null) return accept(this.#core?.clear_texture(this.#id, emitter));
    accept(
      this.#core?.set_texture(this.#id, emitter, Resource.handleOf(texture, Texture, "the texture", this.#session)),
    );
  }

  /** The rectangle round all that it draws, or `undefined` if it draws nothing. That costs about as much as drawing it. */
  getExtent(): Rectangle | undefined {
    return this.#core?.extent(this.#id);
  }

  /** Ends its emission. What is alive plays out, and then the runtime has a `finish` event. */
  stop(): void {
    this.#core?.stop(this.#id);
  }

  /** Takes it away at once, with no `finish` event. */
  remove(): void {
    this.#core?.remove(this.#id);
    this.#session.instances.delete(this.#id);
  }
}
