// The game's own renderer, which knows nothing of effects.

const VERTEX = `#version 300 es
uniform mat4 camera;
uniform vec4 area;
out vec2 uv;
void main() {
  uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  gl_Position = camera * vec4(area.xy + uv * area.zw, 0, 1);
}`;

const FRAGMENT = `#version 300 es
precision mediump float;
uniform sampler2D image;
in vec2 uv;
out vec4 color;
void main() { color = texture(image, uv); }`;

export type DrawSprite = (image: HTMLCanvasElement, x: number, y: number) => void;

/** Sets the context's state once, and gives a function that draws an image standing on a place. */
export function spriteRenderer(gl: WebGL2RenderingContext, camera: Float32Array): DrawSprite {
  const program = gl.createProgram();
  for (const [kind, source] of [
    [gl.VERTEX_SHADER, VERTEX],
    [gl.FRAGMENT_SHADER, FRAGMENT],
  ] as const) {
    const shader = gl.createShader(kind)!;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.uniformMatrix4fv(gl.getUniformLocation(program, "camera"), false, camera);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);

  const area = gl.getUniformLocation(program, "area");
  const textures = new Map<HTMLCanvasElement, WebGLTexture>();
  return (image, x, y) => {
    const texture = textures.get(image) ?? gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    if (!textures.has(image)) {
      textures.set(image, texture);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
      for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T])
        gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
    }
    gl.uniform4f(area, x - image.width / 2, y - image.height, image.width, image.height);
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  };
}
