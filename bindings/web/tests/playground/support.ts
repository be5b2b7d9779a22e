// Builds and serves the playground, and works it as a user does.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { PNG } from "pngjs";
import { build, preview } from "vite";

import { repository } from "../support/index.ts";

export { expect };

/** The site is served from a folder, so that an absolute address in it would fail. */
const FOLDER = "/some/folder/";

/** Files by their names. */
export type Upload = Record<string, string | Uint8Array>;

interface Control {
  role: string;
  name: string;
  area: [number, number, number, number];
}

/** An effect that is cheap to draw: three red squares that live for ever. */
export const SQUARES = `local SIZE = 200
return fx.effect {
  fx.emitter { name = "squares", burst = 3, lifetime = math.huge, texture = "square", size = SIZE, color = "#ff0000" },
}
`;

export class Playground {
  readonly page: Page;
  readonly url: string;
  readonly canvas: Locator;
  readonly code: Locator;
  readonly ownEffects: Locator;

  constructor(page: Page, url: string) {
    [this.page, this.url] = [page, url];
    this.canvas = page.locator("#canvas canvas");
    this.code = page.getByRole("textbox", { name: "Script" });
    this.ownEffects = page.getByRole("list", { name: "Your effects" }).getByRole("link");
  }

  async visit(fragment = ""): Promise<void> {
    await this.page.goto(`${this.url}?controls${fragment}`);
    await this.started();
  }

  async started(): Promise<void> {
    await expect(this.page.locator("#cover")).toBeHidden({ timeout: 90_000 });
    await expect(this.button("Share")).toBeEnabled();
  }

  /** Visits the playground, and opens a script as an effect of the user's own. */
  async visitWith(script = SQUARES, others: Upload = {}): Promise<void> {
    await this.visit("#gallery=snow");
    await this.choose({ "mine.lua": script, ...others });
    await expect(this.page.getByRole("tab", { name: "mine.lua" })).toBeVisible();
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  notice(text: string | RegExp): Locator {
    return this.page.locator("#notices").getByText(text);
  }

  async menu(item: string): Promise<void> {
    await this.button("File").click();
    await this.page.locator("#menu").getByRole("button", { name: item }).click();
  }

  async choose(files: Upload): Promise<void> {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.menu("Open or add files")]);
    const entries = Object.entries(files);
    await chooser.setFiles(entries.map(([name, bytes]) => ({ name, mimeType: "", buffer: Buffer.from(bytes) })));
  }

  async drop(target: Locator, files: Upload): Promise<void> {
    const entries = Object.entries(files).map(([name, bytes]) => [name, [...Buffer.from(bytes)]] as const);
    const dataTransfer = await this.page.evaluateHandle((entries) => {
      const transfer = new DataTransfer();
      entries.forEach(([name, bytes]) => transfer.items.add(new File([new Uint8Array(bytes)], name)));
      return transfer;
    }, entries);
    await target.dispatchEvent("dragover", { dataTransfer });
    await expect(this.page.locator("#drop-hint")).toBeVisible();
    await target.dispatchEvent("drop", { dataTransfer });
  }

  async download(start: () => Promise<void>): Promise<{ name: string; bytes: Buffer }> {
    const [download] = await Promise.all([this.page.waitForEvent("download", { timeout: 90_000 }), start()]);
    return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
  }

  /** The script's text. The pane holds only the lines in view, so the script must be short. */
  async text(): Promise<string> {
    return (await this.code.locator(".cm-line").allTextContents()).join("\n");
  }

  async replaceText(text: string): Promise<void> {
    await this.code.click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  async link(): Promise<string> {
    await this.button("Share").click();
    await expect(this.page.getByRole("dialog")).toBeVisible();
    const link = await this.page.getByRole("textbox", { name: "Link" }).inputValue();
    await this.button("Close").click();
    return link;
  }

  async expectStored(): Promise<void> {
    await expect(this.page.getByRole("status", { name: "Storage" })).toHaveText("Stored in this browser");
  }

  async controls(): Promise<Control[]> {
    const json = (await this.canvas.getAttribute("data-controls")) ?? '{ "controls": [] }';
    const { controls, zoom } = JSON.parse(json) as { controls: Control[]; zoom: number };
    return controls.map((it) => ({ ...it, area: it.area.map((edge) => Math.round(edge * zoom)) as Control["area"] }));
  }

  /** All the words that the editor shows on its canvas. */
  async words(): Promise<string> {
    return (await this.controls()).map((control) => control.name).join("\n");
  }

  /** Where one of the editor's controls is on the page, once it has stopped moving. */
  async area(name: string): Promise<{ x: number; y: number; width: number; height: number }> {
    let found: Control | undefined;
    const isSettled = async () => {
      const before = found;
      await this.frames();
      found = (await this.controls()).find((control) => control.name === name);
      return found !== undefined && String(found.area) === String(before?.area);
    };
    await expect.poll(isSettled, { message: `the control ${name}`, intervals: [50] }).toBe(true);
    const [[left, top, right, bottom], canvas] = [found!.area, (await this.canvas.boundingBox())!];
    return { x: canvas.x + left, y: canvas.y + top, width: right - left, height: bottom - top };
  }

  async press(name: string): Promise<void> {
    const { x, y, width, height } = await this.area(name);
    await this.page.mouse.move(x + width / 2, y + height / 2);
    await this.frames();
    await this.page.mouse.click(x + width / 2, y + height / 2);
  }

  async drag(name: string, by: number): Promise<void> {
    const { x, y, width, height } = await this.area(name);
    const moveBy = (share: number) => this.page.mouse.move(x + width / 2 + share * by, y + height / 2);
    const { mouse } = this.page;
    for (const move of [() => moveBy(0), () => mouse.down(), () => moveBy(0.5), () => moveBy(1), () => mouse.up()]) {
      await move();
      await this.frames();
    }
  }

  async frames(): Promise<void> {
    await this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  async stagePicture(): Promise<PNG> {
    return PNG.sync.read(await this.page.screenshot({ clip: await this.area("Stage"), scale: "css" }));
  }

  /** Waits for a colour just beside the middle of the stage, where no handle is. */
  async expectColor(color: [number, number, number]): Promise<void> {
    const read = async () => {
      const { data, width, height } = await this.stagePicture();
      const at = 4 * (Math.round(0.43 * height) * width + Math.round(0.48 * width));
      return [...data.subarray(at, at + 3)];
    };
    await expect.poll(read).toEqual(color);
  }
}

interface Fixtures {
  /** The uncaught errors that the test means to cause. Any other fails it, as does a misuse of WebGL. */
  expectedErrors: RegExp | undefined;
  playground: Playground;
}

export const test = base.extend<Fixtures, { site: string }>({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the names of fixtures from this pattern.
    async ({}, use) => {
      const outDir = mkdtempSync(join(tmpdir(), "playground-"));
      const config = { root: repository("bindings/web/playground"), logLevel: "error", build: { outDir } } as const;
      await build(config);
      const server = await preview({ ...config, base: FOLDER, preview: { host: "127.0.0.1", port: 0 } });
      await use(server.resolvedUrls!.local[0]!);
      await server.close();
      rmSync(outDir, { recursive: true });
    },
    { scope: "worker" },
  ],
  viewport: { width: 1280, height: 720 },
  expectedErrors: [undefined, { option: true }],
  playground: async ({ page, site, expectedErrors }, use) => {
    const problems: string[] = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => {
      if (/INVALID_|panicked|Content Security Policy/.test(message.text())) problems.push(message.text());
    });
    await use(new Playground(page, site));
    expect(problems.filter((problem) => !expectedErrors?.test(problem))).toEqual([]);
  },
});
