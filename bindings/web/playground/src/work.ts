// An effect that is open or stored: a script with its own files.

import type { Files } from "../wasm/moonspark.js";

export type { Files };

export interface Work {
  /** A gallery's effect or a link's has no id until it is edited. */
  id?: string;
  /** How many times it has been stored. Another tab has changed it if the stored number differs. */
  revision: number;
  name: string;
  /** The path of the main script. */
  script: string;
  /** Its own files. It may read the gallery's modules and images too. */
  files: Files;
}

/** What the list of effects shows. */
export interface Summary extends Omit<Work, "files"> {
  id: string;
  /** When it was last changed, in milliseconds since 1970. */
  changed: number;
  /** A PNG. */
  thumbnail?: Uint8Array<ArrayBuffer>;
}

export const fileName = (path: string) => path.slice(path.lastIndexOf("/") + 1);
export const isScript = (path: string) => /\.luau?$/i.test(path);
export const encode = (text: string) => new TextEncoder().encode(text);

/** A work that has not been stored, named for its script. */
export function draft(script: string, files: Files = new Map()): Work {
  return { revision: 0, name: fileName(script).replace(/\.[^.]*$/, ""), script, files };
}

export function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(2)), (part) => part.toString(36)).join("");
}
