// Plain data, on its way to a script.

import { show } from "./check.ts";
import * as wasm from "./wasm/moonspark.js";

/** Plain data. A script sees `null` and `undefined` as `nil`, and an array as a list whose keys start from 1. */
export type Value =
  | undefined
  | null
  | boolean
  | number
  | string
  | readonly Value[]
  | Float32Array
  | Float64Array
  | { readonly [key: string]: Value };

export type Rectangle = readonly [left: number, top: number, right: number, bottom: number];

const DEEPEST = 100;
const MOST_VALUES = 2 ** 20;

/** Pushes a value and all that is in it. Gives how many more values may follow. */
function push(value: unknown, depth: number, room: number): number {
  if (--room < 0) throw new RangeError(`a value for an effect has more than ${MOST_VALUES} parts`);
  if (value === undefined || value === null) wasm.push_nil();
  else if (typeof value === "boolean") wasm.push_boolean(value);
  else if (typeof value === "number") wasm.push_number(value);
  else if (typeof value === "string") wasm.push_text(value);
  else if (depth > DEEPEST) throw new RangeError("a value for an effect holds itself, or is nested too deep");
  else if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    const list = value as ArrayLike<unknown>;
    const length = list.length;
    for (let index = 0; index < length; index++) room = push(list[index], depth + 1, room);
    wasm.end_list(length);
  } else if (typeof value === "object" && Object.prototype.toString.call(value) === "[object Object]") {
    let count = 0;
    for (const key in value) {
      if (!Object.hasOwn(value, key)) continue;
      wasm.push_text(key);
      room = push((value as Record<string, unknown>)[key], depth + 1, room);
      count++;
    }
    wasm.end_map(count);
  } else throw new TypeError(`an effect takes only plain data, not ${show(value)}`);
  return room;
}

/** @internal Leaves a value on the module's stack, for the next call to take. */
export function pushValue(value: Value): void {
  const height = wasm.stack_height();
  try {
    push(value, 1, MOST_VALUES);
  } catch (error) {
    wasm.truncate_stack(height);
    throw error;
  }
}
