// Times Moonspark's steps and frames in a page.

import type { Page } from "@playwright/test";

export const ROUNDS = 5;

/** An effect to time. */
export interface Work {
  url: string;
  instances: number;
  warmup: number;
  steps: number;
  machineCode?: boolean;
  /** Whether the frame's bytes are handed to WebGL, which a native frame has no part in. */
  uploads?: boolean;
}

/** The means of the steps that were timed. */
export interface Cost {
  milliseconds: number;
  particles: number;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

/** Times a step with its frame. The draw asks for a layer that has nothing, so that no time goes on rasterising. */
export function timeMoonspark(page: Page, work: Work): Promise<Cost> {
  return page.evaluate(async ({ url, instances, warmup, steps, machineCode = true, uploads = false }) => {
    const runtime = await moonspark.createRuntime({ seed: 0, machineCode, limits: { step_time: 20, load_time: 20 } });
    const gl = newContext(1280, 720);
    if (!uploads) gl.bufferData = gl.bufferSubData = () => undefined;
    runtime.setContext(gl, { keepsState: false });
    runtime.setPrewarmBudget(Infinity);
    // Nothing is culled, as in the native command.
    runtime.setView([-1e6, -1e6, 1e6, 1e6]);
    const effect = await runtime.load(url);
    for (let seed = 0; seed < instances; seed++) effect.play(640, 360, { seed });
    const cost = { milliseconds: 0, particles: 0 };
    const emptyLayer = { lowest: 1e9 };
    for (let step = -warmup; step < steps; step++) {
      const start = performance.now();
      runtime.step();
      runtime.draw(undefined, emptyLayer);
      if (step >= 0) cost.milliseconds += (performance.now() - start) / steps;
      if (step >= 0) cost.particles += runtime.particleCount / steps;
      // The GPU's process catches up meanwhile, as it would between frames.
      if (uploads) pixelAt(gl, 0, 0);
    }
    runtime.dispose();
    gl.getExtension("WEBGL_lose_context")?.loseContext();
    return cost;
  }, work);
}
