// Serves the examples: `npm run examples`.

import moonspark from "moonspark/vite";
import { defineConfig } from "vite";

const PAGES = ["index.html", "webgl/index.html", "pixi/index.html", "phaser/index.html"];

export default defineConfig({
  plugins: [moonspark()],
  // In a game the package is in node_modules, which Vite serves unasked.
  server: { fs: { allow: [".."] } },
  build: { rolldownOptions: { input: PAGES }, chunkSizeWarningLimit: 2000 },
});
