// What a runtime shares with its effects, instances and colliders, and the delivery of its events.

import { Drawing } from "./drawing/drawing.ts";
import type { Effect } from "./effect.ts";
import { ScriptError } from "./errors.ts";
import { Emitter, type RuntimeEvents } from "./events.ts";
import type { ImageLimits } from "./files/effect-files.ts";
import type { Instance } from "./instance.ts";
import type { Resource } from "./resources.ts";
import * as wasm from "./wasm/moonspark.js";

export class Session {
  readonly events = new Emitter();
  readonly drawing = new Drawing(this);
  readonly imageLimits: ImageLimits;
  readonly effects = new Map<bigint, Effect>();
  instances = new Map<bigint, Instance>();
  readonly resources = new Set<WeakRef<Resource<{ free(): void }>>>();
  /** Whether `instances` may hold instances that have gone with no event. */
  hasRemovedMany = false;
  /** It is `undefined` once the runtime is disposed of. */
  liveCore: wasm.Core | undefined;

  constructor(settings: wasm.Settings) {
    this.liveCore = new wasm.Core(settings);
    this.imageLimits = { side: settings.image_side(), bytes: settings.image_bytes() };
  }

  get core(): wasm.Core {
    if (!this.liveCore) throw new Error("the runtime has been disposed of");
    return this.liveCore;
  }

  /** Hands on the lines that the module has logged. */
  deliverLog(): void {
    const lines = wasm.take_log();
    if (!lines) return;
    for (const line of lines) {
      if (!this.events.emit("log", line)) console[line.level](line.message);
    }
  }

  report(event: RuntimeEvents["error"]): void {
    if (!this.events.emit("error", event)) console.error(event.error.message);
  }

  /** Comes after each update or step. */
  deliverEvents(): void {
    const events = this.liveCore?.take_events();
    this.deliverLog();
    if (events) this.#deliverAll(events);
    if (this.hasRemovedMany) {
      this.hasRemovedMany = false;
      for (const [id, instance] of this.instances) if (!instance.isActive) this.instances.delete(id);
    }
  }

  #deliverAll(events: wasm.CoreEvent[]): void {
    // A listener may remove an instance whose events are still to come, so all are looked up first.
    const instances = events.map((event) =>
      "instance" in event ? this.instances.get(event.instance ?? 0n) : undefined,
    );
    for (const event of events) if (event.type === "finish") this.instances.delete(event.instance);
    events.forEach((event, index) => this.#deliver(event, instances[index]));
  }

  #deliver(event: wasm.CoreEvent, instance: Instance | undefined): void {
    const effect = "effect" in event ? this.effects.get(event.effect) : undefined;
    if (event.type === "finish" && instance) {
      this.events.emit("finish", { instance });
    } else if (event.type === "signal" && instance) {
      const { name, args, step } = event;
      this.events.emit("signal", { instance, name, args, step } as RuntimeEvents["signal"]);
    } else if ((event.type === "reload" || event.type === "slow") && effect) {
      this.events.emit(event.type, { effect });
    } else if (event.type === "error" && effect) {
      // A script has required a module by a computed name. The reload fetches it, and restarts the instance.
      if (effect.wantsFiles && event.fault.text.includes(wasm.not_fetched())) void effect.fetchWanted();
      else this.report({ error: new ScriptError(event.fault), effect, instance });
    }
  }

  dispose(): void {
    if (!this.liveCore) return;
    this.drawing.dispose();
    this.effects.forEach((effect) => effect.dispose());
    this.resources.forEach((resource) => resource.deref()?.dispose());
    this.instances.clear();
    this.events.clear();
    this.liveCore.free();
    this.liveCore = undefined;
  }
}
