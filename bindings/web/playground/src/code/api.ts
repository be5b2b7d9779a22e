// The script API, as the editor's module reads it from moonspark.d.lua, and the types that its annotations describe.

export interface Member {
  name: string;
  /** Its type, as the Lua Language Server writes it. */
  annotation: string;
  help: string;
  is_method: boolean;
}

export interface Api {
  classes: Record<string, { parent: string | null; members: Member[] }>;
  aliases: Record<string, string>;
}

/** The definitions leave these to Lua's own. Without them, `math.sin` would be completed to `math.sign`. */
const STANDARD_MATH = "abs acos asin ceil cos deg exp floor fmod huge log max min modf pi pow rad random sin sqrt tan";

let classes = new Map<string, Api["classes"][string]>();
let aliases = new Map<string, string>();

export function setApi(api: Api): void {
  [classes, aliases] = [new Map(Object.entries(api.classes)), new Map(Object.entries(api.aliases))];
  const math = classes.get("math")?.members ?? [];
  const lacking = STANDARD_MATH.split(" ").filter((name) => !math.some((member) => member.name === name));
  math.push(...lacking.map((name) => ({ name, annotation: "", help: "", is_method: false })));
}

/** Splits text at a separator that is in no brackets. */
function split(text: string, separator: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const letter of text) {
    depth += Number("({<".includes(letter)) - Number(")}>".includes(letter));
    if (letter === separator && depth === 0) parts.push("");
    else parts[parts.length - 1] += letter;
  }
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** The types that a value may have, with aliases written out. */
function alternatives(type: string): string[] {
  return split(type, "|").flatMap((part) => {
    const meant = aliases.get(part.replace(/\?$/, ""));
    return meant ? alternatives(meant) : [part];
  });
}

/** Reads a list such as `x: number, y?: number`. */
function declarations(list: string): Member[] {
  return split(list, ",").map((part) => {
    const [, name = "", annotation = ""] = /^([^?:]*)\??:?\s*(.*)$/.exec(part) ?? [];
    return { name, annotation, help: "", is_method: false };
  });
}

export function membersOf(type: string): Member[] {
  return alternatives(type).flatMap((part) => {
    if (part.startsWith("{")) return declarations(part.slice(1, -1));
    const found = classes.get(part.replace(/\?$/, ""));
    return found ? [...found.members, ...membersOf(found.parent ?? "")] : [];
  });
}

/** The type of a table's value at a key; or with no key, the type of the items of its list. */
export function typeAt(table: string, key = "[integer]"): string {
  const element = key === "[integer]" ? /^(.*)\[\]$/ : /^table<string, (.*)>$/;
  const member = membersOf(table).find((member) => member.name === key);
  const elements = alternatives(table).flatMap((part) => element.exec(part)?.[1] ?? []);
  return member?.annotation ?? elements.join("|");
}

export function paramsOf(type: string): Member[] {
  const signature = alternatives(type).find((part) => part.startsWith("fun(")) ?? "";
  // The params end at the first colon that is in no brackets, which comes before the results.
  return declarations((split(signature, ":")[0] ?? "").slice("fun(".length, -1));
}

/** The strings that a type lists as its values. */
export function choicesOf(type: string): string[] {
  return alternatives(type).flatMap((part) => /^"(.*)"$/.exec(part)?.[1] ?? []);
}
