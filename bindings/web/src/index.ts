// Moonspark plays 2D particle effects that are written in Lua, and draws them with WebGL 2.

export type { Collider, Shape } from "./collider.ts";
export type { ContextOptions, DrawOptions, LayerOptions } from "./drawing/drawing.ts";
export { orthographic } from "./drawing/matrix.ts";
export type { Effect, PlayOptions } from "./effect.ts";
export { type Diagnostic, ScriptError, UnsupportedError } from "./errors.ts";
export type { RuntimeEvents } from "./events.ts";
export type { Bundle, EffectSource, LoadOptions } from "./files/origins.ts";
export type { Pixels } from "./files/pixels.ts";
export type { Instance } from "./instance.ts";
export { init, version } from "./module.ts";
export { createPlayer, type Player, type PlayerSettings } from "./player.ts";
export type { EffectStats, EmitterStats, Param, RuleStats, Stats } from "./reports.ts";
export type { Mask, Snapshot, Texture } from "./resources.ts";
export { createRuntime, type Runtime } from "./runtime.ts";
export type { Limits, Settings } from "./settings.ts";
export type { Rectangle, Value } from "./values.ts";
