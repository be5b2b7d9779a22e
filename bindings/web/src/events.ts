// A runtime's events, and its listeners.

import * as check from "./check.ts";
import type { Effect } from "./effect.ts";
import type { ScriptError } from "./errors.ts";
import type { Instance } from "./instance.ts";
import type { Value } from "./values.ts";

/** What the listeners of each event are given. */
export interface RuntimeEvents {
  /** A script called `e:signal`. */
  signal: { instance: Instance; name: string; args: Value; step: number };
  /** An instance has played out. */
  finish: { instance: Instance };
  /** A new version of an effect is playing. */
  reload: { effect: Effect };
  /** An effect has begun to run slow. */
  slow: { effect: Effect };
  /** A changed file failed to load, or an instance's script failed. With no listener, it goes to the console. */
  error: { error: ScriptError; effect: Effect; instance: Instance | undefined };
  /** A script's `print`, or a warning. With no listener, it goes to the console. */
  log: { level: "info" | "warn"; message: string };
  /** An update or a step is about to begin, so this is the moment to move instances. */
  update: undefined;
}

type Listeners = { [Type in keyof RuntimeEvents]: readonly ((event: RuntimeEvents[Type]) => void)[] };

const NONE: Listeners = { signal: [], finish: [], reload: [], slow: [], error: [], log: [], update: [] };
const TYPES = Object.keys(NONE);

/** @internal */
export class Emitter {
  /** A list is replaced and never changed, so a listener may add and remove listeners. */
  #listeners: Listeners = NONE;

  on<Type extends keyof RuntimeEvents>(type: Type, listener: (event: RuntimeEvents[Type]) => void): void {
    check.choice<string>(type, "an event's type", TYPES);
    if (typeof listener !== "function") check.refuse(listener, "a listener", "a function");
    this.#listeners = { ...this.#listeners, [type]: [...this.#listeners[type], listener] };
  }

  off<Type extends keyof RuntimeEvents>(type: Type, listener: (event: RuntimeEvents[Type]) => void): void {
    check.choice<string>(type, "an event's type", TYPES);
    this.#listeners = { ...this.#listeners, [type]: this.#listeners[type].filter((other) => other !== listener) };
  }

  clear(): void {
    this.#listeners = NONE;
  }

  /** False if there is no listener. As in the DOM, a listener's exception is reported, and stops no other listener. */
  emit<Type extends keyof RuntimeEvents>(type: Type, event: RuntimeEvents[Type]): boolean {
    const listeners = this.#listeners[type];
    for (let index = 0; index < listeners.length; index++) {
      try {
        listeners[index]?.(event);
      } catch (error) {
        reportError(error);
      }
    }
    return listeners.length > 0;
  }
}
