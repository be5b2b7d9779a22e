// Builds the playground as a static site that works from any folder.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { defineConfig, type Plugin } from "vite";

const MODULE = join(import.meta.dirname, "wasm");

/**
 * Copies the WebAssembly module and its JavaScript to a folder that is named for their contents. They are not bundled,
 * because the page imports them afresh after a crash.
 */
function editorModule(): Plugin {
  if (!existsSync(join(MODULE, "moonspark.js")))
    throw new Error("The editor's module is missing. Run bindings/web/build editor first.");
  const paths = readdirSync(MODULE, { recursive: true, encoding: "utf8" }).filter((path) => /\.(js|wasm)$/.test(path));
  const files = paths.sort().map((path) => ({ path, source: readFileSync(join(MODULE, path)) }));
  const hash = files.reduce((hash, file) => hash.update(file.source), createHash("sha256")).digest("hex");
  const folder = `editor-${hash.slice(0, 8)}`;
  const bytes = files.find((file) => file.path.endsWith(".wasm"))?.source.length;
  return {
    name: "editor-module",
    config: () => ({ define: { EDITOR_MODULE: JSON.stringify({ folder, bytes }) } }),
    generateBundle() {
      for (const { path, source } of files) {
        this.emitFile({ type: "asset", fileName: `${folder}/${path.replaceAll("\\", "/")}`, source });
      }
    },
  };
}

export default defineConfig({
  base: "./",
  plugins: [editorModule()],
  build: { assetsInlineLimit: 0 },
});
