// Works out what may be written at a place in a script. It reads only the text before that place, which may be unfinished.

import { paramsOf, typeAt } from "./api.ts";

export interface Context {
  /** The type of the value that belongs here, or an empty string. */
  expected: string;
  /** The type of the table, if one of its keys may be written here. */
  table?: string;
  /** The type of each variable that is known here. It is an empty string if the type is not known. */
  variables: Map<string, string>;
  /** Whether the place is within a comment, or within a string. */
  within?: "comment" | "string";
}

interface Scope {
  closer: "}" | ")" | "]" | "end";
  /** The type of a table, or of the function that is being called or defined. */
  type: string;
  /** The key whose value is being written, in a table. */
  key?: string;
  /** How many commas there have been. */
  commas: number;
  /** Set while the names of a function's params are being listed. */
  isParams?: boolean;
  variables: Map<string, string>;
}

const TOKENS = new RegExp(
  [
    String.raw`(?:--)?\[(=*)\[[^]*?(?:\]\1\]|$)`,
    "--.*",
    String.raw`(["'\x60])(?:\\[^]|(?!\2).)*(?<quote>\2)?`,
    String.raw`\w+(?:[.:][A-Za-z_]\w*)*`,
    String.raw`[=~<>]=|\S`,
  ].join("|"),
  "g",
);
/** The types that the manual's names stand for, in a function that is not written at its key. */
const USUAL_NAMES = new Map(
  Object.entries({ p: "fx.Particle", e: "fx.Instance", s: "fx.Pixel", hit: "fx.Hit", host: "fx.Host" }),
);
/** After these, `if` starts an expression, which has no `end`. */
const BEFORE_EXPRESSION = /^(?:[-=(,{+*/]|return|and|or)$/;

/** The type of a name, or of a path such as `e.bounds`. */
export function typeOf(path: string, variables: Map<string, string>): string {
  const [first = "", ...keys] = path.split(/[.:]/);
  return keys.reduce((table, key) => typeAt(table, key), variables.get(first) ?? "");
}

class Reader {
  readonly #file: Scope = {
    closer: "end",
    type: "",
    commas: 0,
    variables: new Map(Object.entries({ fx: "fx", math: "math" })),
  };
  readonly #scopes: Scope[] = [];
  #previous = "";
  #awaitsParams = false;

  get #scope(): Scope {
    return this.#scopes.at(-1) ?? this.#file;
  }

  context(): Context {
    const isAtKey = this.#scope.closer === "}" && ["{", ",", ";"].includes(this.#previous);
    return { expected: this.#expected(), table: isAtKey ? this.#scope.type : undefined, variables: this.#variables() };
  }

  read(token: string): void {
    const scope = this.#scope;
    const open = (closer: Scope["closer"], type = "", isParams = false) =>
      this.#scopes.push({ closer, type, isParams, commas: 0, variables: new Map() });
    if (token === "{") {
      open("}", this.#expected());
    } else if (token === "(") {
      open(")", this.#awaitsParams ? scope.type : typeOf(this.#previous, this.#variables()), this.#awaitsParams);
      this.#awaitsParams = false;
    } else if (token === "[") {
      open("]");
    } else if (token === "function") {
      open("end", this.#expected());
      this.#awaitsParams = true;
    } else if (token === "do" || token === "repeat" || (token === "if" && !BEFORE_EXPRESSION.test(this.#previous))) {
      open("end");
    } else if (["}", ")", "]", "end", "until"].includes(token)) {
      const closed = this.#scopes.findLastIndex(({ closer }) => closer === token.replace("until", "end"));
      if (closed >= 0) this.#scopes.length = closed;
    } else if (token === "," || token === ";") {
      [scope.key, scope.commas] = [undefined, scope.commas + 1];
    } else if (token === "=" && scope.closer === "}") {
      scope.key = this.#previous;
    } else if (scope.isParams && /^\w+$/.test(token)) {
      const declared = paramsOf(scope.type)[scope.commas]?.annotation;
      this.#scopes.at(-2)?.variables.set(token, declared ?? USUAL_NAMES.get(token) ?? "");
    } else if (this.#previous === "local") {
      scope.variables.set(token, "");
    }
    this.#previous = token;
  }

  #variables(): Map<string, string> {
    return new Map([this.#file, ...this.#scopes].flatMap((scope) => [...scope.variables]));
  }

  #expected(): string {
    const { closer, type, key, commas } = this.#scope;
    // A table or a string that follows a name is the only argument of a call.
    if (/^\w/.test(this.#previous) && !["and", "or"].includes(this.#previous)) {
      return paramsOf(typeOf(this.#previous, this.#variables()))[0]?.annotation ?? "";
    }
    if (closer === ")") return paramsOf(type)[commas]?.annotation ?? "";
    return closer === "}" ? typeAt(type, key) : "";
  }
}

/** The context at the end of some text. */
export function contextAfter(text: string): Context {
  const reader = new Reader();
  for (const match of text.matchAll(TOKENS)) {
    const [token, level, opener] = match;
    const isLast = match.index + token.length === text.length;
    if (token.startsWith("--")) {
      if (isLast) return { ...reader.context(), within: "comment" };
    } else if (isLast && (level !== undefined || (opener && !match.groups?.quote))) {
      return { ...reader.context(), within: "string" };
    } else {
      reader.read(token);
    }
  }
  return reader.context();
}
