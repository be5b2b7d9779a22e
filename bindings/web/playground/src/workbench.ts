// The open work. It keeps the code pane, the editor's module and the library in step.
//
// The work's files here are the truth. Typing reaches them at once, and the module a moment later. What the editor's controls
// change is taken from the module after each frame. So a crash of the module loses nothing.

import type { Playground } from "../wasm/moonspark.js";
import { type Api, setApi } from "./code/api.ts";
import { CodePane } from "./code/pane.ts";
import { showMessage } from "./cover.ts";
import { Engine } from "./engine.ts";
import { markStarting } from "./hang-guard.ts";
import type { Layout } from "./layout.ts";
import type { Library } from "./library.ts";
import type { Instance } from "./module.ts";
import { showStatus, type Status, STOPPED } from "./status.ts";
import { draft, encode, type Files, isScript, type Work } from "./work.ts";

/** The pause in typing after which the effect follows, and the pause that starts a new step to undo. */
const FOLLOW_MILLISECONDS = 200;
const UNDO_MILLISECONDS = 1000;
const STATUS_MILLISECONDS = 200;
/** The pause in editing after which the list of scripts and the thumbnail are made again. */
const SETTLE_MILLISECONDS = 1500;
const THUMBNAIL_SIZE = [256, 144] as const;

type Timer = ReturnType<typeof setTimeout>;

export class Workbench {
  work: Work = draft("");
  readonly pane: CodePane;
  readonly #module: WebAssembly.Module;
  readonly #library: Library;
  readonly #layout: Layout;
  #engine?: Engine;
  #starting?: Promise<void>;
  /** Typing that the module has not been given yet. */
  #typed?: { path: string; text: string; goesOn: boolean; timer: Timer };
  #typedAt = -Infinity;
  #status = STOPPED;
  #statusAt = -Infinity;
  #settling?: Timer;

  constructor(module: WebAssembly.Module, library: Library, layout: Layout) {
    [this.#module, this.#library, this.#layout] = [module, library, layout];
    layout.onChange = () => this.#engine?.call((playground) => playground.showPanels(layout.panels));
    this.pane = new CodePane({
      typed: (path, text) => this.#type(path, text),
      undo: () => this.change((playground) => playground.undo()),
      redo: () => this.change((playground) => playground.redo()),
    });
    // A control must not be worked on a script that is out of date.
    for (const type of ["pointerdown", "focusout"]) addEventListener(type, () => this.#sendTyping(), { capture: true });
  }

  /** Whether the editor has the open work. It does not after a crash, until it is started again. */
  get isEditing(): boolean {
    return this.#engine?.call((playground) => playground.status()) !== undefined;
  }

  /** Starts the module, unless it is running. */
  async startEngine(): Promise<void> {
    if (this.#engine?.isAlive) return;
    const start = async () => {
      this.#engine = await Engine.start(this.#module, {
        frameEnded: () => this.#takeChanges(),
        crashed: (cause) => this.#offerRestart("The editor has stopped", cause),
      });
      this.#engine.call((_, instance) => setApi(JSON.parse(instance.scriptApi()) as Api));
      this.#layout.onChange();
    };
    await (this.#starting ??= start().finally(() => (this.#starting = undefined)));
  }

  /** Shows a work's code, and plays it. */
  async open(work: Work): Promise<void> {
    await this.startEngine();
    this.openWithoutPlaying(work);
    markStarting();
    this.#engine?.call((playground) => playground.open(work.script, work.files));
    const inputs = this.#listScripts();
    const script = inputs?.get(work.script);
    if (script && !work.files.has(work.script)) work.files.set(work.script, script);
    this.#showStatus();
    this.#settleLater();
  }

  /** Shows a work's code, and runs none of it. */
  openWithoutPlaying(work: Work): void {
    this.#sendTyping();
    this.work = work;
    this.pane.open(work.script, this.#texts(work.files));
  }

  offerToPlay(): void {
    this.#offerRestart(
      "This effect has not been started",
      "The page was closed by force while it was starting last time.",
    );
  }

  /** Calls the module, once it has all that has been typed. Gives `undefined` if it is not running. */
  call<Result>(work: (playground: Playground, instance: Instance) => Result): Result | undefined {
    this.#sendTyping();
    return this.#engine?.call(work);
  }

  /** Likewise, for a call that may change files. */
  change(work: (playground: Playground) => void): void {
    this.call(work);
    this.#takeChanges();
  }

  #offerRestart(title: string, detail: string): void {
    this.#showStatus();
    showMessage({
      title,
      text: "Your work is kept. You can change the code and start again, download the script, or open another effect.",
      detail,
      action: { label: "Start again", run: () => void this.open(this.work) },
    });
  }

  #type(path: string, text: string): void {
    this.work.files.set(path, encode(text));
    this.#library.keep(this.work, [path]);
    const goesOn = this.#typed?.goesOn ?? performance.now() - this.#typedAt < UNDO_MILLISECONDS;
    clearTimeout(this.#typed?.timer);
    this.#typed = { path, text, goesOn, timer: setTimeout(() => this.#sendTyping(), FOLLOW_MILLISECONDS) };
    this.#typedAt = performance.now();
  }

  #sendTyping(): void {
    if (!this.#typed) return;
    const { path, text, goesOn, timer } = this.#typed;
    clearTimeout(timer);
    this.#typed = undefined;
    markStarting();
    this.change((playground) => playground.retype(path, text, goesOn));
  }

  #takeChanges(): void {
    const changed = this.#engine?.call((playground) => playground.takeChangedFiles());
    if (changed?.size) {
      changed.forEach((bytes, path) => this.work.files.set(path, bytes));
      this.#library.keep(this.work, changed.keys());
      this.#texts(changed).forEach((text, path) => this.pane.follow(path, text));
      this.#settleLater();
    }
    if (changed?.size || performance.now() - this.#statusAt > STATUS_MILLISECONDS) this.#showStatus();
  }

  #showStatus(): void {
    this.#statusAt = performance.now();
    const json = this.#engine?.call((playground) => playground.status());
    this.#status = json ? (JSON.parse(json) as Status) : STOPPED;
    showStatus(this.#status, (problem) => this.pane.goTo(problem));
    // Lines may have moved in typing that the module has not seen.
    if (!this.#typed) this.pane.showProblems(this.#status);
  }

  #settleLater(): void {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      if (this.#typed || this.work.id === undefined) return;
      this.#listScripts();
      if (this.#status.particles === 0 && this.#library.hasThumbnail(this.work.id)) return;
      const thumbnail = this.#engine?.call((playground) => playground.thumbnail(...THUMBNAIL_SIZE));
      if (thumbnail) void this.#library.setThumbnail(this.work.id, thumbnail);
    }, SETTLE_MILLISECONDS);
  }

  /** Gives the pane a tab for each of the work's own scripts, and for each module that it reads. Gives all that it reads. */
  #listScripts(): Files | undefined {
    const inputs = this.#engine?.call((playground) => playground.inputs());
    if (inputs) this.pane.setScripts(this.#texts(new Map([...inputs, ...this.work.files])));
    return inputs;
  }

  /** The text of each script among some files. Without the module, a script that is not UTF-8 is left out. */
  #texts(files: Files): Map<string, string> {
    const texts = new Map<string, string>();
    for (const [path, bytes] of files) {
      if (!isScript(path) && path !== this.work.script) continue;
      const text = this.#engine?.call((_, instance) => instance.decodeScript(bytes)) ?? decodeUtf8(bytes);
      if (text !== undefined) texts.set(path, text);
    }
    return texts;
  }
}

function decodeUtf8(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
