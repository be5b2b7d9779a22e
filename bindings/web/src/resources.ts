// Snapshots, textures and masks, which hold memory in the WebAssembly module.

import { refuse } from "./check.ts";
import type { Instance } from "./instance.ts";
import type { Session } from "./session.ts";
import type * as wasm from "./wasm/moonspark.js";

/** Takes the entry of a resource that has been collected out of its runtime's set. wasm-bindgen frees its memory. */
const collected = new FinalizationRegistry<() => void>((forget) => forget());

function forgetter<T>(set: Set<T>, entry: T): () => void {
  return () => void set.delete(entry);
}

export abstract class Resource<Handle extends { free(): void }> {
  readonly #session: Session;
  readonly #forget: () => void;
  #handle: Handle | undefined;

  /** @internal */
  constructor(session: Session, handle: Handle) {
    const entry = new WeakRef(this);
    session.resources.add(entry);
    this.#session = session;
    this.#handle = handle;
    this.#forget = forgetter(session.resources, entry);
    collected.register(this, this.#forget, this);
  }

  /** Frees it now, rather than when it is collected. The collector can't see its size. */
  dispose(): void {
    this.#handle?.free();
    this.#handle = undefined;
    this.#forget();
    collected.unregister(this);
  }

  /** @internal The handle of an argument that should be a live resource of this kind and runtime. */
  static handleOf<Handle extends { free(): void }>(
    resource: Resource<Handle>,
    kind: typeof Snapshot | typeof Texture | typeof Mask,
    what: string,
    session: Session,
  ): Handle {
    if (!((resource as unknown) instanceof kind)) refuse(resource, what, kind.description);
    if (resource.#session !== session) throw new Error(`${what} is another runtime's`);
    if (!resource.#handle) throw new Error(`${what} has been disposed of`);
    return resource.#handle;
  }
}

/** All that played at one moment, for a runtime's `restore`. */
export class Snapshot extends Resource<wasm.Snapshot> {
  /** @internal */
  static readonly description = "a snapshot from createSnapshot";
  /** @internal */
  instances = new Map<bigint, Instance>();
  declare private readonly isSnapshot: true;
}

/** An image of the game's, for an instance's `setTexture`. */
export class Texture extends Resource<wasm.Texture> {
  /** @internal */
  static readonly description = "a texture from createTexture";
  declare private readonly isTexture: true;
}

/** The opaque pixels of an image, for an instance's `setMask`. */
export class Mask extends Resource<wasm.Mask> {
  /** @internal */
  static readonly description = "a mask from createMask";
  declare private readonly isMask: true;
}
