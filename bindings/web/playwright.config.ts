// Runs the tests in the machine's own Chromium: the one that CHROMIUM names, or the first on the PATH.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { defineConfig } from "@playwright/test";

function findChromium(): string {
  const names = ["chromium", "chromium-browser", "google-chrome", "chrome.exe"];
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found =
    process.env.CHROMIUM ?? names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error("Chromium is not on the PATH. Install it, or set CHROMIUM to its program.");
  return found;
}

export default defineConfig({
  testDir: "tests",
  testMatch: "**/*.spec.ts",
  workers: 1,
  // Software rendering on a busy machine is slow.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  forbidOnly: true,
  reporter: "list",
  use: {
    launchOptions: {
      executablePath: findChromium(),
      // Without a GPU, WebGL needs leave to use the software rasteriser.
      args: ["--enable-unsafe-swiftshader", "--disable-quic"],
    },
  },
});
