// Downloads and starts the WebAssembly module, which all of a page's runtimes share.

import { UnsupportedError } from "./errors.ts";
import instantiate from "./wasm/moonspark.js";

/** The package's version. */
export const version = "0.1.0";

/** For each feature that the module needs, the instructions of a function that uses it. */
const FEATURES = {
  SIMD: [0x41, 0x00, 0xfd, 0x0f, 0x1a], // i32.const 0, i8x16.splat, drop
  "exception handling": [0x1f, 0x40, 0x00, 0x0b], // try_table, end
};

function isValid(instructions: number[]): boolean {
  const header = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const declaration = [1, 4, 1, 0x60, 0, 0, 3, 2, 1, 0];
  const body = [0, ...instructions, 0x0b];
  return WebAssembly.validate(Uint8Array.of(...header, ...declaration, 10, body.length + 2, 1, body.length, ...body));
}

function checkBrowser(): void {
  const advice = "It runs in Chrome 137, Firefox 131, Safari 18.4 and later.";
  if (typeof WebAssembly !== "object") {
    throw new UnsupportedError(`Moonspark needs WebAssembly, which this browser lacks or has turned off. ${advice}`);
  }
  for (const [name, instructions] of Object.entries(FEATURES)) {
    if (isValid(instructions)) continue;
    throw new UnsupportedError(`Moonspark needs WebAssembly's ${name}, which this browser lacks. ${advice}`);
  }
}

async function start(wasm: string | URL | BufferSource | WebAssembly.Module | undefined): Promise<void> {
  checkBrowser();
  try {
    await instantiate(wasm === undefined ? undefined : { module_or_path: wasm });
  } catch (cause) {
    const advice = "If moonspark_bg.wasm is not where the package looks for it, give its URL to init().";
    throw new Error(`Moonspark's WebAssembly module didn't load (${String(cause)}). ${advice}`, { cause });
  }
}

let starting: Promise<void> | undefined;

/**
 * Starts the WebAssembly module. `createRuntime` and `createPlayer` do that themselves, so call it only to start the
 * download early, or to say where `moonspark_bg.wasm` is. After a failure, the next call tries again.
 */
export function init(wasm?: string | URL | BufferSource | WebAssembly.Module): Promise<void> {
  return (starting ??= start(wasm).catch((error: unknown) => {
    starting = undefined;
    throw error;
  }));
}
