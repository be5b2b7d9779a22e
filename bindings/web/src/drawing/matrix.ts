// Cameras, as matrices from the world to clip space.

/** A 2D transform, as PixiJS and Phaser have them: x' = a x + c y + tx, and y' = b x + d y + ty. */
export interface Affine {
  a: number;
  b: number;
  c: number;
  d: number;
  tx: number;
  ty: number;
}

/**
 * The matrix of a camera that shows a rectangle of the world. The sides are those at the screen's left, top, right and
 * bottom, so it serves worlds with y down and with y up. Give it `out` to make no garbage.
 */
export function orthographic(
  left: number,
  top: number,
  right: number,
  bottom: number,
  out: Float32Array = new Float32Array(16),
): Float32Array {
  out.fill(0);
  out[0] = 2 / (right - left);
  out[5] = 2 / (top - bottom);
  out[12] = (left + right) / (left - right);
  out[13] = (top + bottom) / (bottom - top);
  out[10] = out[15] = 1;
  return out;
}

/** @internal Writes a 2D transform as a matrix of 16 numbers. */
export function fromAffine(affine: Affine, out: Float32Array): Float32Array {
  out.fill(0);
  out[0] = affine.a;
  out[1] = affine.b;
  out[4] = affine.c;
  out[5] = affine.d;
  out[12] = affine.tx;
  out[13] = affine.ty;
  out[10] = out[15] = 1;
  return out;
}
