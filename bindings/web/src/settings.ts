// A runtime's settings.

import * as check from "./check.ts";
import { accept } from "./errors.ts";
import * as wasm from "./wasm/moonspark.js";

/** What scripts may use, by the names that their errors give. The manual's page on the sandbox has the defaults. */
export type Limits = Partial<
  Record<
    // In bytes.
    | "source_bytes"
    | "lua_memory"
    | "image_bytes"
    | "argument_bytes"
    | "shared_bytes"
    | "field_bytes"
    // In seconds.
    | "load_time"
    | "step_time"
    | "prewarm"
    // In screens.
    | "fill"
    // Counts.
    | "nesting"
    | "emitters"
    | "attrs"
    | "particles"
    | "image_side"
    | "loop_passes"
    | "queued_events"
    | "emit_calls"
    | "prints_per_second"
    | "collider_segments",
    number
  >
>;

export interface Settings {
  /** Decides every random draw. By default it differs in each run. */
  seed?: number | bigint;
  /** Steps in a second, from 1 to 10,000. The default is 60. */
  stepRate?: number;
  limits?: Limits;
  /** A script's pixels in one of the game's units. The default is 1. */
  pixelsPerUnit?: number;
  /** Whether the game's y grows upward, and its angles turn anticlockwise. Scripts see y downward either way. */
  yUp?: boolean;
  /** With `false`, compiled rules are interpreted, and no WebAssembly is made while the game runs. */
  machineCode?: boolean;
}

/** @internal */
export const SETTINGS = ["seed", "stepRate", "limits", "pixelsPerUnit", "yUp", "machineCode"];

/** @internal The caller frees the result. */
export function readSettings(settings: Settings): wasm.Settings {
  check.options(settings, "the settings", SETTINGS);
  const { seed = crypto.getRandomValues(new BigUint64Array(1))[0], stepRate = 60, limits = {} } = settings;
  const { pixelsPerUnit = 1, yUp = false, machineCode = true } = settings;
  const read = new wasm.Settings(
    check.seed(seed, "the seed"),
    check.between(stepRate, "stepRate", 1, 10_000),
    check.between(pixelsPerUnit, "pixelsPerUnit", 1e-5, 1e6),
    check.boolean(yUp, "yUp"),
    check.boolean(machineCode, "machineCode"),
  );
  try {
    for (const [name, value] of Object.entries(check.object(limits, "limits"))) {
      if (value !== undefined) accept(read.set_limit(name, check.number(value, `the limit '${name}'`)));
    }
  } catch (error) {
    read.free();
    throw error;
  }
  return read;
}
