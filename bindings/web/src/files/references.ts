// Finds the files that a script names, without running it.
//
// A runtime fetches those files ahead of the load, and so needs few round trips. The Vite plugin puts them in the build.

import { folderOf, isArt, isScript, resolve } from "./paths.ts";

/** A comment, or a string with any `require` or `fx.path` that takes it. Each may run to the end of a faulty script. */
const TOKENS =
  /--\[(=*)\[[^]*?(?:\]\1\]|$)|--.*|(?:\b(?<taker>require|fx\.path)\s*(?:[(,]\s*)?)?(?:"(?<double>(?:[^"\\\n]|\\[^])*)"?|'(?<single>(?:[^'\\\n]|\\[^])*)'?|`(?<backtick>[^`\n]*)`?|\[(?<level>=*)\[(?<long>[^]*?)(?:\]\k<level>\]|$))/g;

/** A script that names more files than this has the rest fetched as it reads them. */
const MOST_PATHS = 1024;

function textOf(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return new TextDecoder("utf-16be").decode(bytes);
  const text = new TextDecoder().decode(bytes);
  return text.includes("\ufffd") ? new TextDecoder("windows-1252").decode(bytes) : text;
}

/** The paths to try for one name, in order. */
function candidates(folders: string[], names: string[]): string[] {
  return [...new Set(folders.flatMap((folder) => names.flatMap((name) => resolve(folder, name) ?? [])))];
}

function modulePaths(name: string, folder: string): string[] {
  const stem = name.replace(/\.luau?$/, "");
  const path = stem.includes("/") ? stem : stem.replaceAll(".", "/");
  const folders = /^\.\.?\//.test(name) ? [folder] : ["", folder];
  return candidates(folders, [`${path}.lua`, `${path}.luau`, `${path}/init.lua`]);
}

function inScript(text: string, path: string, script: string): string[][] {
  return Array.from(text.matchAll(TOKENS), ({ groups = {} }) => {
    const name = (groups.double ?? groups.single ?? groups.backtick ?? groups.long ?? "").replace(/\\+/g, "/");
    // A name with a placeholder is a pattern, and one that ends in a separator is only the start of a name.
    if (/^$|%\d*[ds]|[{\n]|[./]$/.test(name)) return [];
    if (groups.taker === "require") return modulePaths(name, folderOf(path));
    // A module's paths start from the main script's folder, and those of a child or of `fx.path` from its own.
    const folders = groups.taker ? [folderOf(path)] : [folderOf(script), folderOf(path)];
    return isArt(name) || (isScript(name) && !name.startsWith(".l")) ? candidates(folders, [name]) : [];
  });
}

function inAtlas(text: string, path: string): string[][] {
  try {
    const { frames, meta } = JSON.parse(text) as { frames?: unknown; meta?: { image?: string } };
    const image = meta?.image ?? path.slice(folderOf(path).length).replace(/\.json$/i, ".png");
    // Aseprite may write the whole path that the image had on the artist's machine.
    const name = /^[/\\]|:/.test(image) ? image.replace(/.*[/\\]/, "") : image;
    return frames ? [candidates([folderOf(path)], [name])] : [];
  } catch {
    return [];
  }
}

/** For each name in a file, the paths that it may mean. `script` is the effect's main script. */
export function referencesIn(bytes: Uint8Array, path: string, script: string): string[][] {
  if (path === script || isScript(path)) return inScript(textOf(bytes), path, script);
  return /\.json$/i.test(path) ? inAtlas(textOf(bytes), path) : [];
}

/**
 * Visits a script, the `others`, and all that they name, each once and as many at a time as can be.
 * `visit` gives a file's bytes, or `undefined` if there is no such file.
 */
export async function followReferences(
  script: string,
  others: Iterable<string>,
  visit: (path: string) => Promise<Uint8Array | undefined>,
): Promise<void> {
  const visits = new Map<string, Promise<Uint8Array | undefined>>();
  const first = new Set([script, ...others]);

  async function follow(paths: string[]): Promise<void> {
    for (const path of paths) {
      const earlier = visits.get(path);
      if (earlier) {
        if (await earlier) return;
        continue;
      }
      if (visits.size >= MOST_PATHS + first.size) return;
      const visiting = visit(path);
      visits.set(path, visiting);
      const bytes = await visiting;
      if (bytes) return void (await Promise.all(referencesIn(bytes, path, script).map(follow)));
    }
  }
  await Promise.all([...first].map((path) => follow([path])));
}
