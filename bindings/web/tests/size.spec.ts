// What a game's page downloads, once a bundler has built it.

import { gzipSync } from "node:zlib";

import { expect, test } from "@playwright/test";
import { build, type Rolldown } from "vite";

import { repository } from "./support/index.ts";

test("the module and its JavaScript are at most 1.3 MB gzipped", async () => {
  const input = repository("bindings/web/dist/index.js");
  const rolldownOptions = { input, preserveEntrySignatures: "strict" } as const;
  const built = await build({ configFile: false, logLevel: "silent", build: { write: false, rolldownOptions } });
  const files = (built as Rolldown.RolldownOutput).output.map((file) => ("code" in file ? file.code : file.source));
  const sizes = files.map((file) => gzipSync(file, { level: 9 }).length);
  expect(sizes).toHaveLength(2);
  expect(sizes[0]! + sizes[1]!).toBeLessThanOrEqual(1_300_000);
});
