// The gallery, drawn by the package and by the native command.

import { readdirSync, readFileSync } from "node:fs";

import { PNG } from "pngjs";

import { expect, repository, runCommand, test } from "./support/index.ts";
import { differing } from "./support/pictures.ts";

const [WIDTH, HEIGHT] = [480, 270];
const NAMES = readdirSync(repository("scripts")).filter((name) => name.endsWith(".lua"));

test("every effect of the gallery looks as render draws it", async ({ page, server }, info) => {
  test.slow();
  const options = `--no-preview --time 0.5 --size ${WIDTH}x${HEIGHT} --background #333333`.split(" ");
  runCommand("render", repository("scripts"), "-o", info.outputPath("wanted"), ...options);
  const gl = await page.evaluateHandle(([width, height]) => newContext(width, height, { alpha: false }), [
    WIDTH,
    HEIGHT,
  ] as const);

  const shares: Record<string, number> = {};
  for (const name of NAMES) {
    const picture = await gl.evaluate(async (gl, name) => {
      const runtime = await moonspark.createRuntime({ seed: 0, limits: { load_time: 60, step_time: 60 } });
      runtime.setContext(gl);
      runtime.setPrewarmBudget(Infinity);
      const effect = await runtime.load(`scripts/${name}`);
      effect.play(gl.canvas.width / 2, gl.canvas.height / 2, { seed: 0 });
      runtime.update(0);
      for (let frame = 0; frame < 30; frame++) runtime.update(1 / 60);
      gl.clearColor(0.2, 0.2, 0.2, 1);
      gl.clear(gl.COLOR_BUFFER_BIT);
      runtime.draw();
      runtime.dispose();
      return (gl.canvas as HTMLCanvasElement).toDataURL();
    }, name);
    const shown = PNG.sync.read(Buffer.from(picture.split(",")[1]!, "base64")).data;
    const wanted = PNG.sync.read(readFileSync(info.outputPath("wanted", name.replace(".lua", ".png")))).data;
    const covered = differing(wanted, new Uint8Array(wanted.length).fill(0x33), 2);
    shares[name] = differing(shown, wanted, 24) / Math.max(covered, 1);
  }
  await info.attach("the share of each effect's pixels that differ", { body: JSON.stringify(shares) });
  expect(NAMES.length).toBeGreaterThan(20);
  expect(Object.entries(shares).filter(([, share]) => share >= 0.02)).toEqual([]);
  const fetched = server.requests.filter((path) => path.startsWith("/scripts/"));
  expect(fetched.filter((path) => /\.luau$|init\.lua$/.test(path))).toEqual([]);
});
