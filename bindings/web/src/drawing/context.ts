// Gets a WebGL 2 context, or says why there is none.

import { UnsupportedError } from "../errors.ts";

export function contextOf(
  canvas: HTMLCanvasElement | OffscreenCanvas,
  attributes?: WebGLContextAttributes,
): WebGL2RenderingContext {
  const gl = canvas.getContext("webgl2", attributes);
  if (gl) return gl;
  throw new UnsupportedError(
    "Moonspark needs WebGL 2. This browser lacks it or has turned it off, or the canvas has a context of another kind.",
  );
}
