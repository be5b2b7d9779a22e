// Finds what a browser lacks.

const HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
/** The codes of the value types that came with each feature: `v128` and `exnref`. */
const FEATURES = { "WebAssembly SIMD": 0x7b, "WebAssembly exceptions": 0x69 };

/** Whether a module may declare a function that takes a value of this type. */
function hasValueType(code: number): boolean {
  return WebAssembly.validate(new Uint8Array([...HEADER, 1, 5, 1, 0x60, 1, code, 0]));
}

function hasWebGl2(): boolean {
  const context = document.createElement("canvas").getContext("webgl2");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return context !== null;
}

/** The names of the features that the playground needs and this browser lacks. */
export function missingFeatures(): string[] {
  const missing =
    typeof WebAssembly === "undefined"
      ? ["WebAssembly"]
      : Object.entries(FEATURES).flatMap(([name, code]) => (hasValueType(code) ? [] : [name]));
  return hasWebGl2() ? missing : [...missing, "WebGL 2"];
}
