// Finds the work that the address's fragment names: `#gallery=NAME`, `#work=ID` or `#script=...`.

import { FIRST, GALLERY } from "./gallery.ts";
import type { Library } from "./library.ts";
import { unpackWork } from "./link.ts";
import { draft, type Work } from "./work.ts";

export const FIRST_FRAGMENT = `#gallery=${FIRST}`;

/** Where a visit with no fragment leads: to the work that was last changed, if there is any. */
export function homeFragment(library: Library): string {
  const [latest] = library.list();
  return latest ? `#work=${latest.id}` : FIRST_FRAGMENT;
}

/** Throws with a message for the user if the fragment leads to no work. */
export async function workAt(fragment: string, library: Library): Promise<Work> {
  const [, kind, value = ""] = /^#(\w+)=(.*)$/.exec(fragment) ?? [];
  switch (kind) {
    case "gallery":
      if (!GALLERY.has(value)) throw new Error("This link names an effect that is not in the gallery.");
      return draft(`${value}.lua`);
    case "script":
      return unpackWork(value);
    case "work": {
      const work = await library.read(value);
      if (work) return work;
      throw new Error("This address is of an effect that is not stored in this browser. To send an effect, use Share.");
    }
    default:
      throw new Error("This is not a link to an effect.");
  }
}
