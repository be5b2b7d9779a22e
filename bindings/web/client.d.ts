// The types of scripts that are imported through the Vite plugin. Add "moonspark/client" to `types` in tsconfig.json.

declare module "*.lua" {
  const bundle: import("moonspark").Bundle;
  export default bundle;
}

declare module "*.luau" {
  const bundle: import("moonspark").Bundle;
  export default bundle;
}
