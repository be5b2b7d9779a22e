// What a runtime says about itself and its effects.

import type { Diagnostic } from "./errors.ts";
import type { Value } from "./values.ts";

export interface Stats {
  steps: number;
  instances: number;
  /** The child effects under the instances. */
  children: number;
  /** With the points of beams and trails, as the limit `particles` counts them. */
  particles: number;
  /** Signals and events that found a queue full. */
  droppedEvents: number;
  /** Children that were too many, or nested too deep. */
  droppedChildren: number;
  /** The bytes that scripts use. */
  luaMemory: number;
  /** The draw calls of the present picture. */
  drawCalls: number;
}

export interface Param {
  name: string;
  kind: "number" | "boolean" | "color" | "choice" | "pair" | "range" | "colorRange" | "curve" | "gradient";
  default: Value;
  /** The low end of a number's slider, which is not a clamp. */
  min?: number;
  max?: number;
  choices?: Value[];
}

export interface EffectStats {
  /** The time of its last step. */
  stepSeconds: number;
  totalSeconds: number;
  /** The steps that it has sat out to keep updates within their budget. */
  skippedSteps: number;
  isSlowed: boolean;
  emitters: EmitterStats[];
}

export interface EmitterStats {
  name: string;
  live: number;
  /** Its `max_particles`, for each instance. A beam has none. */
  limit: number | undefined;
  /** Births that were skipped because it or the runtime was full. */
  dropped: number;
  /** Particles that newer particles replaced. */
  recycled: number;
  /** Particles that were removed for having no finite position or size. */
  invalid: number;
  /** Shapes that were left out for passing the limit `fill`. */
  undrawn: number;
  /** The time that it took in a recent step. */
  seconds: number;
  rules: RuleStats[];
}

export interface RuleStats {
  /** Its key, such as `"update"`. */
  name: string;
  line: number;
  /** Otherwise it runs in the VM, which is much slower. */
  isCompiled: boolean;
  /** What keeps it in the VM. */
  reason: Diagnostic | undefined;
  vmCalls: number;
}
