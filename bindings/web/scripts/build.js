// Builds the package in dist/, from the TypeScript and from the module that `./build runtime` has put in src/wasm/.

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
if (!existsSync("src/wasm/moonspark_bg.wasm")) {
  console.error("There is no WebAssembly module in src/wasm. Run `make web-package` at the top of the repository.");
  process.exit(1);
}
rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], { stdio: "inherit" });
cpSync("src/wasm", "dist/wasm", { recursive: true });
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) cpSync(`../../${name}`, `dist/${name}`);

// wasm-bindgen's types use Symbol.dispose, which a game's own settings may not declare.
const types = "dist/wasm/moonspark.d.ts";
writeFileSync(types, `/// <reference lib="esnext.disposable" />\n${readFileSync(types, "utf8")}`);
