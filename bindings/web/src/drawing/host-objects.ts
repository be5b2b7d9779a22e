// Saves and restores the objects that the host has bound. The renderer does that itself for the rest of the state.

import { texture_units, uniform_blocks } from "../wasm/moonspark.js";

export class HostObjects {
  readonly #gl: WebGL2RenderingContext;
  #program: WebGLProgram | null = null;
  #vertexArray: WebGLVertexArrayObject | null = null;
  #arrayBuffer: WebGLBuffer | null = null;
  #uniformBuffer: WebGLBuffer | null = null;
  #unpackBuffer: WebGLBuffer | null = null;
  #drawFramebuffer: WebGLFramebuffer | null = null;
  #readFramebuffer: WebGLFramebuffer | null = null;
  #activeUnit = 0;
  #flipsY = false;
  #premultiplies = false;
  readonly #units = Array.from({ length: texture_units() }, () => ({
    texture: null as WebGLTexture | null,
    sampler: null as WebGLSampler | null,
  }));
  readonly #blocks = Array.from({ length: uniform_blocks() }, () => ({
    buffer: null as WebGLBuffer | null,
    start: 0,
    size: 0,
  }));

  constructor(gl: WebGL2RenderingContext) {
    this.#gl = gl;
  }

  #ask<T>(name: number): T {
    return this.#gl.getParameter(name) as T;
  }

  /** Saves the objects, and turns off WebGL's own conversions of pixels. */
  save(): void {
    const gl = this.#gl;
    this.#program = this.#ask(gl.CURRENT_PROGRAM);
    this.#vertexArray = this.#ask(gl.VERTEX_ARRAY_BINDING);
    this.#arrayBuffer = this.#ask(gl.ARRAY_BUFFER_BINDING);
    this.#uniformBuffer = this.#ask(gl.UNIFORM_BUFFER_BINDING);
    this.#unpackBuffer = this.#ask(gl.PIXEL_UNPACK_BUFFER_BINDING);
    this.#drawFramebuffer = this.#ask(gl.DRAW_FRAMEBUFFER_BINDING);
    this.#readFramebuffer = this.#ask(gl.READ_FRAMEBUFFER_BINDING);
    this.#activeUnit = this.#ask(gl.ACTIVE_TEXTURE);
    for (let index = 0, unit; (unit = this.#units[index]); index++) {
      gl.activeTexture(gl.TEXTURE0 + index);
      unit.texture = this.#ask(gl.TEXTURE_BINDING_2D);
      unit.sampler = this.#ask(gl.SAMPLER_BINDING);
    }
    for (let index = 0, block; (block = this.#blocks[index]); index++) {
      block.buffer = gl.getIndexedParameter(gl.UNIFORM_BUFFER_BINDING, index) as WebGLBuffer | null;
      block.size = block.buffer ? (gl.getIndexedParameter(gl.UNIFORM_BUFFER_SIZE, index) as number) : 0;
      block.start = block.size ? (gl.getIndexedParameter(gl.UNIFORM_BUFFER_START, index) as number) : 0;
    }
    this.#flipsY = this.#ask(gl.UNPACK_FLIP_Y_WEBGL);
    this.#premultiplies = this.#ask(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL);
    gl.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, false);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, false);
  }

  /** The renderer calls this to bind the host's target for drawing, or for reading. */
  bindTarget(binding: number): void {
    this.#gl.bindFramebuffer(binding, this.#drawFramebuffer);
  }

  restore(): void {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    gl.bindVertexArray(this.#vertexArray);
    for (let index = 0, block; (block = this.#blocks[index]); index++) {
      if (block.size) gl.bindBufferRange(gl.UNIFORM_BUFFER, index, block.buffer, block.start, block.size);
      else gl.bindBufferBase(gl.UNIFORM_BUFFER, index, block.buffer);
    }
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#arrayBuffer);
    gl.bindBuffer(gl.UNIFORM_BUFFER, this.#uniformBuffer);
    gl.bindBuffer(gl.PIXEL_UNPACK_BUFFER, this.#unpackBuffer);
    for (let index = 0, unit; (unit = this.#units[index]); index++) {
      gl.activeTexture(gl.TEXTURE0 + index);
      gl.bindTexture(gl.TEXTURE_2D, unit.texture);
      gl.bindSampler(index, unit.sampler);
    }
    gl.activeTexture(this.#activeUnit);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, this.#drawFramebuffer);
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, this.#readFramebuffer);
    gl.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, this.#flipsY);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, this.#premultiplies);
  }
}
