// A fountain of 100,000 particles, in Moonspark and in Phaser, in the same page.

import type { Page } from "@playwright/test";
import type * as PhaserModule from "phaser";

import { expect, repository, test } from "../tests/support/index.ts";
import { type Cost, median, ROUNDS, timeMoonspark, type Work } from "./timing.ts";

declare const Phaser: typeof PhaserModule;

const FOUNTAIN: Work = { url: "/effects/fountain.lua", instances: 1, warmup: 200, steps: 120 };

/**
 * Times only the step of an emitter that moves as fountain.lua does, but for its drag. It has none of the fountain's spin, sizes and
 * colours, which cost Phaser several times as much again. Phaser builds its frame later.
 */
function timePhaser(page: Page): Promise<Cost> {
  return page.evaluate(async ({ warmup, steps }) => {
    const scene = await new Promise<PhaserModule.Scene>((resolve) => {
      function create(this: PhaserModule.Scene) {
        resolve(this);
      }
      new Phaser.Game({ type: Phaser.CANVAS, banner: false, audio: { noAudio: true }, scene: { create } });
    });
    scene.game.loop.sleep();
    const emitter = scene.add.particles(640, 360, "__WHITE", {
      frequency: 0,
      quantity: Math.round(50_000 / 60),
      lifespan: { min: 1000, max: 3000 },
      speed: { min: 100, max: 400 },
      angle: { min: -119, max: -61 },
      gravityY: 200,
    });
    const cost = { milliseconds: 0, particles: 0 };
    for (let step = -warmup; step < steps; step++) {
      const start = performance.now();
      emitter.preUpdate(0, 1000 / 60);
      if (step >= 0) cost.milliseconds += (performance.now() - start) / steps;
      if (step >= 0) cost.particles += emitter.getAliveParticleCount() / steps;
    }
    emitter.destroy();
    return cost;
  }, FOUNTAIN);
}

test("a fountain", async ({ page, server }) => {
  server.folders["/effects/"] = repository("benches/peers/effects");
  await page.addScriptTag({ url: "/node_modules/phaser/dist/phaser.min.js" });
  const ways: [string, Work][] = [
    ["A step and a frame", FOUNTAIN],
    ["The same, and handing the frame to WebGL", { ...FOUNTAIN, uploads: true }],
    ["A step and a frame, with `machineCode` off", { ...FOUNTAIN, machineCode: false }],
  ];
  console.log("| a fountain in the browser | Phaser's step alone | Moonspark | times faster |\n|---|---|---|---|");
  for (const [name, work] of ways) {
    const rounds: [number, number][] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const [peer, own] = [await timePhaser(page), await timeMoonspark(page, work)];
      expect(Math.abs(peer.particles / own.particles - 1)).toBeLessThan(0.05);
      rounds.push([peer.milliseconds, own.milliseconds]);
    }
    const [peer, own] = [0, 1].map((side) => median(rounds.map((round) => round[side]!)).toFixed(2));
    console.log(`| ${name} | ${peer} ms | ${own} ms | ${median(rounds.map(([a, b]) => a / b)).toFixed(1)} |`);
  }
});
