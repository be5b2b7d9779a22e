// The scene that the examples share: a fire among trees, and a hero who walks round it. A sprite stands on its y.

export const [WIDTH, HEIGHT] = [800, 450];
export const GROUND = "#18241c";
export const FIRE = { x: 400, y: 290 };
export const TREES = [
  { x: 355, y: 235 },
  { x: 455, y: 400 },
  { x: 130, y: 250 },
  { x: 220, y: 420 },
  { x: 610, y: 200 },
  { x: 690, y: 380 },
];

export function heroAt(seconds: number): { x: number; y: number } {
  return { x: FIRE.x + 110 * Math.cos(seconds), y: FIRE.y + 35 * Math.sin(seconds) };
}

/** Each shape is a colour and an SVG path. */
function paint(width: number, height: number, shapes: [string, string][]): HTMLCanvasElement {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d")!;
  for (const [color, path] of shapes) {
    context.fillStyle = color;
    context.fill(new Path2D(path));
  }
  return canvas;
}

export const tree = paint(110, 180, [
  ["#4a3424", "M47 140h16v40h-16z"],
  ["#245438", "M55 50l55 100h-110z"],
  ["#2c6644", "M55 0l42 100h-84z"],
]);

export const hero = paint(40, 70, [
  ["#4868c8", "M12 26h16l10 44h-36z"],
  ["#f0c8a0", "M9 20a11 11 0 1 0 22 0a11 11 0 1 0-22 0"],
  ["#34489c", "M20 0l17 17h-34z"],
]);
