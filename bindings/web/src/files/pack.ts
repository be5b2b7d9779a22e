// A pack: one zip file that holds an effect's script and every file that the effect reads.
//
// The zip's comment names the script. A zip that someone has made by hand has no such comment, and is taken as a folder.

import { show } from "../check.ts";
import { messageOf } from "../errors.ts";
import type { Origin } from "./origins.ts";
import { fold, isScript, resolve } from "./paths.ts";
import { referencesIn } from "./references.ts";
import { type Bytes, MOST_BYTES, TOO_LARGE } from "./streams.ts";
import { readZip, type ZipEntry } from "./zip.ts";

const MOST_FILES = 4096;
/** What the zip's comment starts with, before the script's path. */
const MARK = "Moonspark effect: ";

type Contents = Map<string, ZipEntry>;

function contentsOf(entries: ZipEntry[]): Contents {
  if (entries.length > MOST_FILES) throw new Error(`it has more than the limit of ${MOST_FILES} files for a pack`);
  if (entries.reduce((size, entry) => size + entry.size, 0) > MOST_BYTES) throw new Error(`${TOO_LARGE} for a pack`);
  const contents: Contents = new Map();
  for (const entry of entries) {
    const path = resolve("", entry.name);
    if (path === undefined) throw new Error(`its path ${show(entry.name)} leads out of it`);
    if (entry.isLink) throw new Error(`${show(entry.name)} is a symbolic link, which could lead out of it`);
    // macOS adds a folder of metadata to every zip that it makes.
    if (!/[/\\]$/.test(entry.name) && !/^__MACOSX\/|\.DS_Store$/.test(path)) contents.set(path, entry);
  }
  return contents;
}

/** A zip of a folder has the folder's name before every path. */
function withoutWrappingFolder(contents: Contents): Contents {
  const paths = [...contents.keys()];
  const folder = /^[^/]*\//.exec(paths[0] ?? "")?.[0];
  if (!folder || !paths.every((path) => path.startsWith(folder))) return contents;
  return new Map(Array.from(contents, ([path, entry]) => [path.slice(folder.length), entry]));
}

/** The one script at the top that no other script there requires. */
async function onlyEffect(contents: Contents): Promise<string> {
  const scripts = [...contents].filter(([path]) => isScript(path) && !/\/|^\.|\.d\.lua$/i.test(path));
  const required = new Set<string>();
  for (const [path, entry] of scripts.length > 1 ? scripts : []) {
    const named = referencesIn(await entry.read(), path, path).flat();
    for (const other of named) if (other !== path) required.add(fold(other));
  }
  const [only, ...others] = scripts.map(([path]) => path).filter((path) => !required.has(fold(path)));
  if (only === undefined) throw new Error("there is no effect's script at its top");
  if (others.length === 0) return only;
  throw new Error(`it holds several effects; give one as the option 'script': ${[only, ...others].sort().join(", ")}`);
}

/** Messages call the pack `name`. `chosen` is the game's choice of script. */
export async function openPack(bytes: Bytes, name: string, chosen: string | undefined): Promise<Origin> {
  try {
    if (bytes.length > MOST_BYTES) throw new Error(`${TOO_LARGE} for a pack`);
    const { entries, comment } = readZip(bytes);
    const all = contentsOf(entries);
    const marked =
      comment.startsWith(MARK) && all.has(comment.slice(MARK.length)) ? comment.slice(MARK.length) : undefined;
    const contents = marked === undefined ? withoutWrappingFolder(all) : all;
    return {
      script: chosen ?? marked ?? (await onlyEffect(contents)),
      prefix: `${name}/`,
      isListed: true,
      names: () => [...contents.keys()],
      read: async (path) => contents.get(path)?.read(),
    };
  } catch (cause) {
    throw new Error(`can't open ${name}: ${messageOf(cause)}`, { cause });
  }
}
