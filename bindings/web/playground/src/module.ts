// Downloads the editor's WebAssembly module, and makes instances of it.

import type * as Exports from "../wasm/moonspark.js";

/** Where the build has put the module, and the module's size. */
declare const EDITOR_MODULE: { folder: string; bytes: number };

export type Instance = typeof Exports;

const folder = new URL(`${EDITOR_MODULE.folder}/`, document.baseURI).href;
let instances = 0;

/** Compiles the module while it downloads. The size comes from the build, since a server may compress the file. */
export async function compileModule(onProgress: (loaded: number, total: number) => void): Promise<WebAssembly.Module> {
  const response = await fetch(`${folder}moonspark_bg.wasm`);
  if (!response.ok || !response.body) throw new Error(`${response.url} gave the status ${response.status}.`);
  let loaded = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      onProgress((loaded += chunk.length), EDITOR_MODULE.bytes);
      output.enqueue(chunk);
    },
  });
  // Some servers don't know the type of a .wasm file.
  const headers = { "Content-Type": "application/wasm" };
  return WebAssembly.compileStreaming(new Response(response.body.pipeThrough(counter), { headers }));
}

/** A new instance, with its own memory. The module's JavaScript holds one instance, so each is imported by its own URL. */
export async function instantiate(module: WebAssembly.Module): Promise<Instance> {
  const instance = (await import(/* @vite-ignore */ `${folder}moonspark.js?${++instances}`)) as Instance;
  await instance.default({ module_or_path: module });
  return instance;
}

/** The instance that an uncaught error has passed through, if any. That leaves an instance in no state to go on. */
export function sourceOf({ error, filename }: ErrorEvent): "latest" | "earlier" | undefined {
  const trace = `${error instanceof Error ? error.stack : ""} ${filename}`;
  const number = /\/moonspark\.js\?(\d+)/.exec(trace)?.[1];
  if (number !== undefined) return Number(number) === instances ? "latest" : "earlier";
  return error instanceof WebAssembly.RuntimeError || trace.includes("wasm-function") ? "latest" : undefined;
}
