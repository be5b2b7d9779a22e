// CodeMirror's settings for Lua. They have no history, because the editor's module keeps one for typing and controls alike.

import { acceptCompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, indentWithTab } from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  StreamLanguage,
  syntaxHighlighting,
} from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { lintGutter } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import type { Extension } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  tooltips,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { byId } from "../dom.ts";
import { help } from "./help.ts";

const highlighting = HighlightStyle.define([
  { tag: tags.keyword, color: "#c79bff" },
  { tag: tags.comment, color: "#8089a0" },
  { tag: tags.string, color: "#9bd889" },
  { tag: tags.number, color: "#ffb454" },
  { tag: tags.standard(tags.variableName), color: "#6ea8ff" },
]);

/** Lua's mode reads `fx.range` as one name, so all that starts with `fx.` can be coloured as a built-in. */
const language = StreamLanguage.define({
  ...lua,
  token(stream, state) {
    const style = lua.token(stream, state);
    return style === "variable" && /^(fx|math)\./.test(stream.current()) ? "builtin" : style;
  },
});

export const setup: Extension = [
  lintGutter(),
  lineNumbers(),
  highlightActiveLine(),
  highlightActiveLineGutter(),
  highlightSpecialChars(),
  highlightSelectionMatches(),
  drawSelection(),
  EditorView.lineWrapping,
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  language,
  syntaxHighlighting(highlighting),
  help,
  // Help may be wider than the pane.
  tooltips({ parent: byId("tooltips") }),
  EditorView.darkTheme.of(true),
  EditorView.contentAttributes.of({ "aria-label": "Script" }),
  keymap.of([
    { key: "Tab", run: acceptCompletion },
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...searchKeymap,
    indentWithTab,
  ]),
];
