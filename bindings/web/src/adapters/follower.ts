// Makes an instance follow an object of a game engine, and ends the object with the instance.

import * as check from "../check.ts";
import { Effect, type PlayOptions } from "../effect.ts";
import type { Instance } from "../instance.ts";
import type { Runtime } from "../runtime.ts";

export interface FollowerOptions extends Omit<PlayOptions, "rotation" | "scale"> {
  /** Whether the object destroys itself once its instance is gone. The default is `true`. */
  autoDestroy?: boolean;
}

/** @internal */
export interface Owner {
  x: number;
  y: number;
  rotation: number;
  destroy(): void;
}

/** Each runtime's followers, which share one listener. */
const followers = new WeakMap<Runtime, Set<Follower>>();
const follow = (follower: Follower) => follower.follow();

function followersOf(runtime: Runtime): Set<Follower> {
  const known = followers.get(runtime);
  if (known) return known;
  const all = new Set<Follower>();
  runtime.on("update", () => all.forEach(follow));
  followers.set(runtime, all);
  return all;
}

/** @internal */
export class Follower {
  readonly instance: Instance;
  readonly #owner: Owner;
  readonly #scale: () => number;
  readonly #autoDestroy: boolean;
  #isPlaced = false;

  /** `scale` gives the owner's scale along x, which is negative for a flip. */
  constructor(effect: Effect, owner: Owner, scale: () => number, { autoDestroy = true, ...options }: FollowerOptions) {
    if (!(effect instanceof Effect))
      check.refuse(effect, "the effect", "an effect, as `await runtime.load(...)` gives");
    this.#autoDestroy = check.boolean(autoDestroy, "autoDestroy");
    this.#owner = owner;
    this.#scale = scale;
    this.instance = effect.play(owner.x, owner.y, options);
    this.instance.setDrawnAlone(true);
    followersOf(effect.runtime).add(this);
  }

  follow(): void {
    const { instance } = this;
    const owner = this.#owner;
    if (!instance.isActive) return this.#autoDestroy ? owner.destroy() : undefined;
    const scale = this.#scale();
    // A faulty owner must not hold up the other followers.
    if (!Number.isFinite(Math.fround(owner.x + owner.y + owner.rotation + scale))) return;
    instance.setRotation(owner.rotation);
    instance.setScale(Math.abs(scale));
    instance.setFlipped(scale < 0);
    // A game places an object after making it, and that is no travel.
    if (this.#isPlaced) instance.moveTo(owner.x, owner.y);
    else instance.setPosition(owner.x, owner.y);
    this.#isPlaced = true;
  }

  remove(): void {
    followersOf(this.instance.effect.runtime).delete(this);
    this.instance.remove();
  }
}
