// A loaded script.

import * as check from "./check.ts";
import { accept, type Diagnostic, ScriptError } from "./errors.ts";
import type { EffectFiles } from "./files/effect-files.ts";
import { Instance } from "./instance.ts";
import type { EffectStats, Param } from "./reports.ts";
import type { Runtime } from "./runtime.ts";
import type { Session } from "./session.ts";
import type { Rectangle, Value } from "./values.ts";
import type { Core } from "./wasm/moonspark.js";

export interface PlayOptions {
  /** In radians. */
  rotation?: number;
  scale?: number;
  group?: number;
  /** Added to each emitter's `layer`. */
  layer?: number;
  params?: Readonly<Record<string, Value>>;
  /** Its `e.bounds`. By default that follows the camera. */
  bounds?: Rectangle;
  /** Fixes its random draws. */
  seed?: number | bigint;
  /** Starts it as if it had been playing for so many seconds. */
  time?: number;
}

const OPTIONS = ["rotation", "scale", "group", "layer", "params", "bounds", "seed", "time"];

/** From a runtime's `load`. It can be played any number of times. */
export class Effect {
  readonly runtime: Runtime;
  /** @internal */
  readonly files: EffectFiles;
  readonly #session: Session;
  readonly #id: bigint;
  #isDisposed = false;
  /** Reloads take turns, so that the last to be asked for is the one that plays. */
  #lastReload: Promise<unknown> = Promise.resolve();
  #isFetchingWanted = false;

  /** @internal */
  constructor(runtime: Runtime, session: Session, files: EffectFiles, id: bigint) {
    this.runtime = runtime;
    this.files = files;
    this.#session = session;
    this.#id = id;
    session.effects.set(id, this);
  }

  get #core(): Core {
    const core = this.#session.core;
    if (this.#isDisposed) throw new Error("the effect has been disposed of");
    return core;
  }

  /** Starts an instance, which appears after the next update. If this throws, nothing is left playing. */
  play(x: number, y: number, options: PlayOptions = {}): Instance {
    const {
      rotation = 0,
      scale = 1,
      layer = 0,
      group = 0,
      time = 0,
    } = check.options(options, "play's options", OPTIONS);
    const { seed, bounds, params } = options;
    const id = this.#core.play(
      this.#id,
      check.number(x, "play's x"),
      check.number(y, "play's y"),
      check.number(rotation, "play's rotation"),
      check.number(scale, "play's scale"),
      check.integer(layer, "play's layer"),
      check.count(group, "play's group"),
      check.number(time, "play's time"),
      seed === undefined ? undefined : check.seed(seed, "play's seed"),
    );
    const instance = new Instance(this.#session, this, accept(id));
    try {
      if (bounds !== undefined) instance.setBounds(check.rectangle(bounds, "play's bounds"));
      if (params !== undefined)
        for (const name in check.object(params, "play's params")) instance.set(name, params[name] ?? null);
    } catch (error) {
      instance.remove();
      throw error;
    }
    return instance;
  }

  /** Its params, in the script's order. */
  getParams(): Param[] {
    return this.#core.params(this.#id) as Param[];
  }

  /** Likely mistakes in the script, and why rules run in the VM. Playing can add more. */
  getWarnings(): Diagnostic[] {
    return this.#core.warnings(this.#id);
  }

  getStats(): EffectStats {
    return this.#core.effect_stats(this.#id) as EffectStats;
  }

  /**
   * Fetches its files again, and moves its instances over to the new version with their particles. If that version fails,
   * the promise is rejected and the old version plays on.
   */
  async reload(): Promise<void> {
    void this.#core;
    await this.#reload(true);
  }

  #reload(fetchesAgain: boolean): Promise<void> {
    const reload = this.#lastReload.then(async () => {
      await (fetchesAgain ? this.files.fetchAgain() : this.files.fetchWanted());
      // A trial finds the files that the new version lacks, while the old version plays on.
      const trial = await this.files.load({ keepsLog: false });
      this.#session.liveCore?.unload(trial);
      const outcome = this.#core.reload(this.#id);
      this.#session.deliverLog();
      accept(outcome);
    });
    this.#lastReload = reload.catch(() => {});
    return reload;
  }

  /** @internal Reloads for a changed file, with an `error` event if that fails. */
  async refresh(fetchesAgain = true): Promise<void> {
    try {
      await this.#reload(fetchesAgain);
    } catch (error) {
      if (this.#isDisposed) return;
      if (!(error instanceof ScriptError)) throw error;
      this.#session.report({ error, effect: this, instance: undefined });
    }
  }

  /** @internal Whether an instance has failed to read a file that is yet to be fetched. */
  get wantsFiles(): boolean {
    return this.#isFetchingWanted || this.files.hasWanted;
  }

  /** @internal Fetches what its instances have failed to read, and reloads. */
  async fetchWanted(): Promise<void> {
    if (this.#isFetchingWanted) return;
    this.#isFetchingWanted = true;
    await this.refresh(false).finally(() => (this.#isFetchingWanted = false));
  }

  /** Frees it, and removes its instances. */
  dispose(): void {
    if (this.#isDisposed) return;
    this.#core.unload(this.#id);
    this.#isDisposed = true;
    this.files.dispose();
    this.#session.effects.delete(this.#id);
    this.#session.hasRemovedMany = true;
  }
}
