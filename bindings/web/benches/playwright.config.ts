// Runs the benchmarks in the same browser as the tests.

import { defineConfig } from "@playwright/test";

import tests from "../playwright.config.ts";

export default defineConfig({ ...tests, testDir: ".", testMatch: "*.bench.ts", timeout: 0, reporter: "list" });
