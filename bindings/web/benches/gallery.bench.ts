// What each effect of the gallery costs in the browser, beside its cost in the native build.

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";

import { repository, test } from "../tests/support/index.ts";
import { type Cost, median, timeMoonspark } from "./timing.ts";

/** An effect gets this many instances, or fewer if they would have more than `MOST_PARTICLES` together. */
const MOST_INSTANCES = 20;
const MOST_PARTICLES = 40_000;
const ROUNDS = 3;
const [warmup, steps] = [30, 30];

function timeNative(name: string, instances: number): Cost {
  const options = `--json --no-preview --threads 1 --budget 20 --warmup ${warmup} --steps ${steps} --instances ${instances}`;
  const command = process.env.MOONSPARK ?? repository("target/release/moonspark");
  const printed = execFileSync(command, ["bench", repository(`scripts/${name}`), ...options.split(" ")]);
  const report = JSON.parse(printed.toString()) as Record<"step_ms" | "frame_ms" | "particles", number>;
  return { milliseconds: report.step_ms + report.frame_ms, particles: report.particles };
}

test("the gallery", async ({ page }) => {
  console.log(
    "\n| effect | instances | particles | native | in the browser | times the cost |\n|---|---|---|---|---|---|",
  );
  const logarithms = [];
  for (const name of readdirSync(repository("scripts")).filter((name) => name.endsWith(".lua"))) {
    const { particles } = timeNative(name, 1);
    // Some effects do nothing until a host moves them, and some are over before they are timed.
    if (particles === 0) continue;
    const instances = Math.max(1, Math.min(Math.floor(MOST_PARTICLES / particles), MOST_INSTANCES));
    const rounds: [number, number][] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const inBrowser = await timeMoonspark(page, { url: `/scripts/${name}`, instances, warmup, steps });
      rounds.push([timeNative(name, instances).milliseconds, inBrowser.milliseconds]);
    }
    const [native, inBrowser] = [0, 1].map((side) => median(rounds.map((round) => round[side]!)).toFixed(2));
    const ratio = median(rounds.map(([native, inBrowser]) => inBrowser / native));
    logarithms.push(Math.log(ratio));
    const cells = [
      name.replace(".lua", ""),
      instances,
      Math.round(particles * instances),
      `${native} ms`,
      `${inBrowser} ms`,
    ];
    console.log(`| ${cells.join(" | ")} | ${ratio.toFixed(1)} |`);
  }
  const mean = Math.exp(logarithms.reduce((sum, each) => sum + each) / logarithms.length);
  console.log(`| geometric mean | | | | | ${mean.toFixed(1)} |`);
});
