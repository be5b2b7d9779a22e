// Completion, and help for the name under the pointer.

import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import type { EditorState, Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";

import { element } from "../dom.ts";
import { choicesOf, type Member, membersOf } from "./api.ts";
import { type Context, contextAfter, typeOf } from "./context.ts";

/** What may be named where a word starts. */
interface Candidates {
  context: Context;
  members: Member[];
  /** Whether the word follows a dot or a colon. */
  isMember: boolean;
}

function candidatesAt(state: EditorState, start: number): Candidates {
  const [path = "", owner, separator] =
    /([A-Za-z_][\w.]*?)(?<!\.)([.:])$/.exec(state.sliceDoc(Math.max(0, start - 100), start)) ?? [];
  const context = contextAfter(state.sliceDoc(0, start - path.length));
  const members = owner
    ? membersOf(typeOf(owner, context.variables)).filter((member) => member.is_method === (separator === ":"))
    : membersOf(context.table ?? "");
  const named = members.filter((member) => !context.within && /^\w+$/.test(member.name));
  return { context, members: named, isMember: owner !== undefined };
}

function describe({ name, annotation, help }: Member): HTMLElement {
  const signature = annotation.startsWith("fun(") ? name + annotation.slice("fun".length) : `${name}: ${annotation}`;
  const words = help.split("`").map((part, index) => (index % 2 === 1 ? element("code", {}, part) : part));
  return element("div", { className: "help" }, element("code", {}, signature), element("p", {}, ...words));
}

function complete(request: CompletionContext): CompletionResult | null {
  const from = request.matchBefore(/\w*/)?.from ?? request.pos;
  const { context, members, isMember } = candidatesAt(request.state, from);
  const result = (options: Completion[]) => ({ from, options, validFor: /^\w*$/ });
  if (context.within) {
    const choices = context.within === "string" ? choicesOf(context.expected) : [];
    return result(choices.map((label) => ({ label, type: "enum" })));
  }
  if (from === request.pos && !isMember && !request.explicit) return null;

  const isAssigned = /^\s*=/.test(request.state.sliceDoc(request.pos, request.pos + 20));
  const options: Completion[] = members.map((member) => ({
    label: member.name,
    apply: isMember || isAssigned ? member.name : `${member.name} = `,
    type: isMember && member.annotation.startsWith("fun(") ? "function" : "property",
    info: member.annotation ? () => describe(member) : undefined,
  }));
  const variables = isMember ? [] : [...context.variables.keys()];
  return result([...options, ...variables.map((label) => ({ label, type: "variable" }))]);
}

const hover = hoverTooltip(({ state }, place) => {
  const word = state.wordAt(place);
  if (!word) return null;
  const member = candidatesAt(state, word.from).members.find(({ name }) => name === state.sliceDoc(word.from, word.to));
  if (!member?.annotation) return null;
  return { pos: word.from, end: word.to, above: true, create: () => ({ dom: describe(member) }) };
});

export const help: Extension = [autocompletion({ override: [complete], icons: false }), hover];
