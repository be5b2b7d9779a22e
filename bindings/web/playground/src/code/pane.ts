// The code pane, with a tab for each script.

import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";

import { byId, element } from "../dom.ts";
import type { Problem, Status } from "../status.ts";
import { setup } from "./setup.ts";

export interface PaneEvents {
  typed(path: string, text: string): void;
  undo(): void;
  redo(): void;
}

/** Marks a change that the user did not type. */
const followed = Annotation.define<true>();

export class CodePane {
  /** The script that is shown. */
  path = "";
  #mainPath = "";
  readonly #view = new EditorView({ parent: byId("pane") });
  readonly #extensions: Extension;
  /** The state of each script's tab. That of the script which is shown is in the view. */
  #states = new Map<string, EditorState>();
  /** What the marks in the view were made from. */
  #marked = "";

  constructor(events: PaneEvents) {
    const run = (command: "undo" | "redo") => (events[command](), true);
    this.#extensions = [
      keymap.of([
        { key: "Mod-z", run: () => run("undo") },
        { key: "Mod-y", run: () => run("redo") },
        { key: "Mod-Shift-z", run: () => run("redo") },
      ]),
      EditorView.domEventHandlers({
        beforeinput: ({ inputType }) =>
          inputType.startsWith("history") && run(inputType === "historyUndo" ? "undo" : "redo"),
      }),
      EditorView.updateListener.of(({ transactions, state }) => {
        const isTyped = transactions.some((it) => it.docChanged && !it.annotation(followed));
        if (isTyped) events.typed(this.path, state.doc.toString());
      }),
      setup,
    ];
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** Starts afresh, with the scripts of another effect. */
  open(mainPath: string, texts: Map<string, string>): void {
    this.path = this.#mainPath = mainPath;
    this.#states.clear();
    this.setScripts(texts);
  }

  /** Gives each script a tab. A script that has a tab already keeps its state. */
  setScripts(texts: Map<string, string>): void {
    const old = this.#states;
    const isShown = old.has(this.path) && texts.has(this.path);
    this.#states = new Map([...texts].map(([path, text]) => [path, old.get(path) ?? this.#newState(text)]));
    if (isShown) this.#showTabs();
    else this.#load(texts.has(this.path) ? this.path : this.#mainPath);
  }

  /** Shows a change that was made with a control, or undone, and puts the cursor after it. */
  follow(path: string, text: string): void {
    if (!this.#states.has(path)) this.#states.set(path, this.#newState(text));
    this.#switchTo(path);
    const old = this.text;
    if (old === text) return;
    let [from, kept] = [0, 0];
    while (from < Math.min(old.length, text.length) && old[from] === text[from]) from++;
    while (kept < Math.min(old.length, text.length) - from && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
    const end = text.length - kept;
    this.#view.dispatch({
      changes: { from, to: old.length - kept, insert: text.slice(from, end) },
      selection: { anchor: end },
      effects: EditorView.scrollIntoView(from, { yMargin: 60 }),
      annotations: followed.of(true),
    });
  }

  showProblems({ error, warnings }: Status): void {
    const { state } = this.#view;
    const mark = ({ path, line, message }: Problem, severity: Diagnostic["severity"]): Diagnostic[] => {
      if (path !== this.path) return [];
      const { to, text } = state.doc.line(Math.min(line ?? 1, state.doc.lines));
      return [{ from: to - text.trimStart().length, to, message, severity }];
    };
    const marks = [...(error ? mark(error, "error") : []), ...warnings.flatMap((warning) => mark(warning, "warning"))];
    const marked = JSON.stringify(marks);
    if (marked !== this.#marked) this.#view.dispatch(setDiagnostics(state, marks));
    this.#marked = marked;
  }

  goTo({ path, line }: Problem): void {
    if (!this.#states.has(path)) return;
    this.#switchTo(path);
    const { doc } = this.#view.state;
    const anchor = doc.line(Math.min(line ?? 1, doc.lines)).to;
    this.#view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.#view.focus();
  }

  #newState(doc: string): EditorState {
    return EditorState.create({ doc, extensions: this.#extensions });
  }

  #switchTo(path: string): void {
    if (path === this.path) return;
    if (this.#states.has(this.path)) this.#states.set(this.path, this.#view.state);
    this.#load(path);
  }

  /** A script whose text is not known can't be typed over. */
  #load(path: string): void {
    [this.path, this.#marked] = [path, ""];
    this.#view.setState(
      this.#states.get(path) ?? EditorState.create({ extensions: [setup, EditorState.readOnly.of(true)] }),
    );
    this.#view.dispatch({ effects: EditorView.scrollIntoView(this.#view.state.selection.main.head, { y: "center" }) });
    this.#showTabs();
  }

  #showTabs(): void {
    const tab = (path: string) =>
      element(
        "button",
        { role: "tab", ariaSelected: String(path === this.path), onclick: () => this.#switchTo(path) },
        path,
      );
    byId("tabs").replaceChildren(...[...new Set([this.#mainPath, ...this.#states.keys()])].map(tab));
  }
}
