// A page with its own WebGL 2 renderer, and a fire among its sprites.

import { createRuntime, orthographic } from "moonspark";

import fireScript from "../effects/fire.lua";
import sparksScript from "../effects/sparks.lua";
import { FIRE, HEIGHT, hero, heroAt, tree, TREES, WIDTH } from "../glade.ts";
import { spriteRenderer } from "./sprites.ts";

const canvas = document.body.appendChild(
  Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT }),
);
const gl = canvas.getContext("webgl2", { alpha: false })!;
const camera = orthographic(0, 0, WIDTH, HEIGHT);
let drawSprite = spriteRenderer(gl, camera);
canvas.addEventListener("webglcontextrestored", () => (drawSprite = spriteRenderer(gl, camera)));

const runtime = await createRuntime();
runtime.setContext(gl);
const [fireEffect, sparks] = await Promise.all([runtime.load(fireScript), runtime.load(sparksScript)]);
const fire = fireEffect.play(FIRE.x, FIRE.y);
fire.setDrawnAlone(true);
canvas.onpointerdown = (event) => sparks.play(event.offsetX, event.offsetY);

let last = performance.now();
requestAnimationFrame(function frame(now) {
  requestAnimationFrame(frame);
  runtime.update((now - last) / 1000);
  last = now;

  const { x, y } = heroAt(now / 1000);
  const things = [
    { y, draw: () => drawSprite(hero, x, y) },
    { y: FIRE.y, draw: () => fire.draw(camera) },
    ...TREES.map(({ x, y }) => ({ y, draw: () => drawSprite(tree, x, y) })),
  ];
  gl.clearColor(0x18 / 255, 0x24 / 255, 0x1c / 255, 1);
  gl.clear(gl.COLOR_BUFFER_BIT);
  for (const thing of things.sort((a, b) => a.y - b.y)) thing.draw();
  // The instances that are not drawn alone go on top.
  runtime.draw(camera);
});
