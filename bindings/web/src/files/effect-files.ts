// Brings an effect's files from their origin into the module, until a load lacks none.
//
// The files that scripts name are fetched first, which is usually all of them. The module notes any other path that a load
// reads. Those paths are then fetched, and the load is tried again.

import { accept, messageOf } from "../errors.ts";
import type { Session } from "../session.ts";
import { Store, take_log } from "../wasm/moonspark.js";
import { blank, decode, refusal, statedSize } from "./images.ts";
import type { Origin } from "./origins.ts";
import { followReferences } from "./references.ts";
import { type Bytes, MOST_BYTES } from "./streams.ts";

/** The runtime's `image_side` and `image_bytes`. */
export interface ImageLimits {
  side: number;
  bytes: number;
}

/** Images that a script names but may never read take at most this share of `image_bytes`. */
const SHARE_FOR_GUESSES = 1 / 8;
/** A script that reads a new name in each load would never settle. */
const MOST_LOADS = 256;

export class EffectFiles {
  readonly #session: Session;
  readonly #origin: Origin;
  #store: Store | undefined;
  /** Each path that has been fetched, and whether a load has asked for it. */
  readonly #paths = new Map<string, boolean>();
  #decodedBytes = 0;
  #otherBytes = 0;
  #isFresh = false;

  constructor(session: Session, origin: Origin) {
    this.#session = session;
    this.#origin = origin;
    this.#store = new Store(origin.prefix, blank([32, 32]), origin.isListed);
  }

  get #liveStore(): Store {
    void this.#session.core;
    if (!this.#store) throw new Error("the effect has been disposed of");
    return this.#store;
  }

  /** Whether a change at an address, or to a bundle, concerns the effect. */
  uses(changed: string | object): boolean {
    return this.#origin.isChangedBy?.(changed, [...this.#paths.keys()]) ?? false;
  }

  /** Fetches the script, the `others`, and the files that they name. */
  async fetchReferences(others: string[] = []): Promise<void> {
    const names = this.#origin.names();
    for (const name of names) this.#liveStore.add_name(name);
    const first = this.#origin.needsAll ? [...names, ...others] : others;
    await followReferences(this.#origin.script, first, (path) => this.#fetch(path));
  }

  /** Fetches every file again, whatever the browser's cache has. */
  async fetchAgain(): Promise<void> {
    this.#isFresh = true;
    this.#decodedBytes = this.#otherBytes = 0;
    await this.fetchReferences([...this.#paths.keys()]);
  }

  get hasWanted(): boolean {
    return this.#liveStore.has_wanted();
  }

  /** Fetches what scripts have read with no answer, and the files that those name. False if there was nothing. */
  async fetchWanted(): Promise<boolean> {
    const wanted = new Set(this.#liveStore.take_wanted());
    if (wanted.size === 0) return false;
    for (const path of wanted) this.#paths.set(path, true);
    const isNew = (path: string) => wanted.has(path) || !this.#paths.has(path);
    await followReferences(this.#origin.script, wanted, async (path) =>
      isNew(path) ? this.#fetch(path) : new Uint8Array(),
    );
    return true;
  }

  /** Gives the module its answer for a path, and gives the file's bytes if it exists. */
  async #fetch(path: string): Promise<Bytes | undefined> {
    this.#paths.set(path, this.#paths.get(path) ?? false);
    let bytes;
    try {
      bytes = await this.#origin.read(path, this.#isFresh);
      if (bytes && !statedSize(bytes) && (this.#otherBytes += bytes.length) > MOST_BYTES) {
        throw new Error("the effect's scripts and atlases are larger than the limit of 256 MiB");
      }
    } catch (error) {
      this.#liveStore.put_unreadable(path, messageOf(error));
      return new Uint8Array();
    }
    const file = bytes && (await this.#prepare(path, bytes));
    if (file) this.#liveStore.put_file(path, file);
    else if (bytes) this.#liveStore.forget(path);
    else this.#liveStore.put_missing(path);
    return bytes;
  }

  /** A file as the module reads it. `undefined` for a large image that no load has asked for. */
  async #prepare(path: string, bytes: Bytes): Promise<Bytes | undefined> {
    const size = statedSize(bytes);
    if (!size) return bytes;
    const limits = this.#session.imageLimits;
    const total = this.#decodedBytes + 4 * size[0] * size[1];
    if (Math.max(...size) > limits.side) return refusal(size, "it is too large (image_side)");
    if (!this.#paths.get(path) && total > limits.bytes * SHARE_FOR_GUESSES) return undefined;
    if (total > limits.bytes * (1 + SHARE_FOR_GUESSES)) {
      return refusal(size, "the effect's images pass the limit on their decoded size (image_bytes)");
    }
    this.#decodedBytes = total;
    return decode(bytes, size);
  }

  /** Loads the effect, and gives its id. Only the last load's log is delivered, and only if `keepsLog`. */
  async load({ keepsLog }: { keepsLog: boolean }): Promise<bigint> {
    for (let loads = 1; ; loads++) {
      this.#session.deliverLog();
      const outcome = this.#session.core.load(this.#liveStore, this.#origin.script);
      const isSettled = !this.#liveStore.has_wanted();
      if (!isSettled || !keepsLog) take_log();
      if (isSettled) return this.#accept(outcome);
      if (typeof outcome === "bigint") this.#session.core.unload(outcome);
      if (loads === MOST_LOADS) {
        const script = this.#origin.prefix + this.#origin.script;
        throw new Error(`${script} still lacks files after ${MOST_LOADS} rounds of fetching; load it as a pack`);
      }
      await this.fetchWanted();
    }
  }

  /** Loads a script that has no other files. */
  loadAlone(script: Bytes): bigint {
    this.#liveStore.put_file(this.#origin.script, script);
    return this.#accept(this.#session.core.load(this.#liveStore, this.#origin.script));
  }

  #accept(outcome: ReturnType<Session["core"]["load"]>): bigint {
    this.#session.deliverLog();
    const { advice } = this.#origin;
    if (advice && typeof outcome === "object" && outcome.text.includes("can't find")) outcome.text += `\n${advice}`;
    return accept(outcome);
  }

  dispose(): void {
    this.#store?.free();
    this.#store = undefined;
  }
}
