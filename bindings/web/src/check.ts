// Checks of arguments, since WebAssembly would take `undefined` for NaN and a string for a number.
// Each check gives its value back, and makes no garbage unless it fails.

import type { Rectangle } from "./values.ts";

/** How a message shows a value that was refused. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return `${value}n`;
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (typeof value !== "object" || value === null) return String(value);
  const name = (Object.getPrototypeOf(value) as object | null)?.constructor.name;
  return !name || name === "Object" ? "an object" : `an instance of ${name}`;
}

export function refuse(value: unknown, what: string, wanted: string, kind = TypeError): never {
  throw new kind(`${what} must be ${wanted}, not ${show(value)}`);
}

/** A number that is finite in 32 bits, as positions are kept. */
export function number(value: unknown, what: string): number {
  if (typeof value !== "number") refuse(value, what, "a number");
  return Number.isFinite(Math.fround(value)) ? value : refuse(value, what, "a finite number", RangeError);
}

export function between(value: unknown, what: string, least: number, most: number): number {
  if (typeof value !== "number") refuse(value, what, "a number");
  return value >= least && value <= most ? value : refuse(value, what, `from ${least} to ${most}`, RangeError);
}

export function integer(value: unknown, what: string, least = -(2 ** 31), most = 2 ** 31 - 1): number {
  const checked = between(value, what, least, most);
  return Number.isInteger(checked) ? checked : refuse(value, what, "a whole number", RangeError);
}

export function count(value: unknown, what: string): number {
  return integer(value, what, 0, 2 ** 32 - 1);
}

export function seed(value: unknown, what: string): bigint {
  if (typeof value !== "bigint") return BigInt(integer(value, what, 0, Number.MAX_SAFE_INTEGER));
  return value === BigInt.asUintN(64, value) ? value : refuse(value, what, "from 0 to 2 ** 64 - 1", RangeError);
}

export function boolean(value: unknown, what: string): boolean {
  return typeof value === "boolean" ? value : refuse(value, what, "true or false");
}

export function text(value: unknown, what: string): string {
  return typeof value === "string" ? value : refuse(value, what, "a string");
}

export function choice<T extends string>(value: T, what: string, choices: readonly T[]): T {
  return choices.includes(value) ? value : refuse(value, what, `one of ${choices.map(show).join(", ")}`);
}

/** An array or a typed array of finite numbers, perhaps of a set length. */
export function numbers(value: unknown, what: string, length?: number): ArrayLike<number> {
  const list = value as ArrayLike<unknown>;
  const isList = Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
  if (!isList || (length !== undefined && list.length !== length)) {
    refuse(value, what, length === undefined ? "an array of numbers" : `an array of ${length} numbers`);
  }
  for (let index = 0; index < list.length; index++) {
    const item = list[index];
    if (typeof item !== "number" || !Number.isFinite(Math.fround(item))) number(item, `item ${index} of ${what}`);
  }
  return list as ArrayLike<number>;
}

export function rectangle(value: unknown, what: string): Rectangle {
  return numbers(value, what, 4) as Rectangle;
}

export function object<T>(value: T, what: string): T & object {
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  return isObject ? value : refuse(value, what, "an object");
}

/** An object of options. A misspelt option would be ignored, so it is an error. */
export function options<T extends object>(value: T, what: string, known: readonly string[]): T {
  for (const key in object(value, what)) {
    if (!known.includes(key)) throw new TypeError(`${what} can't have '${key}'; the choices are ${known.join(", ")}`);
  }
  return value;
}
