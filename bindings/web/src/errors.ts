// The package's errors, and how a failure of the WebAssembly module becomes one.

import type { Failure, Fault } from "./wasm/moonspark.js";

/** An error or a warning at a place in a script. */
export interface Diagnostic {
  path: string;
  /** From 1, or `undefined` if it concerns the whole file. */
  line: number | undefined;
  message: string;
}

/** A script, a module or an image is at fault. The message has the place, the cause and the line of source. */
export class ScriptError extends Error {
  override name = "ScriptError";
  readonly path: string;
  /** From 1, or `undefined` if it concerns the whole file. */
  readonly line: number | undefined;
  /** The cause alone, with no place or source. */
  readonly reason: string;

  /** @internal */
  constructor({ diagnostic, text }: Fault) {
    super(text);
    this.path = diagnostic.path;
    this.line = diagnostic.line;
    this.reason = diagnostic.message;
  }
}

/** The browser lacks something that Moonspark needs. The message says what, and suits a player. */
export class UnsupportedError extends Error {
  override name = "UnsupportedError";
}

/** @internal Gives what a call of the module returned, or throws its failure. */
export function accept<T extends bigint | undefined>(outcome: T | Failure): T {
  if (typeof outcome === "string") throw new Error(outcome);
  if (typeof outcome === "object") throw new ScriptError(outcome);
  return outcome;
}

/** @internal */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
