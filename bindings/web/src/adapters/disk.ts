// Finds an effect's files on disk, for the Vite plugin.

import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

import { fold, isArt, isScript, resolve } from "../files/paths.ts";
import { followReferences } from "../files/references.ts";

/** A path as the disk spells it, since a script may write it in another letter case. */
async function respell(root: string, path: string): Promise<string | undefined> {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    const names = await readdir(join(root, ...parts)).catch((): string[] => []);
    const name = names.includes(part) ? part : names.find((name) => fold(name) === fold(part));
    if (name === undefined) return undefined;
    parts.push(name);
  }
  return parts.join("/");
}

async function filesUnder(root: string, folder: string): Promise<string[]> {
  const names = await readdir(join(root, folder), { recursive: true });
  return names.filter((name) => isScript(name) || isArt(name)).flatMap((name) => resolve(`${folder}/`, name) ?? []);
}

/** The paths from `root` that a script or the `folders` lead to: all that were sought, and those that exist. */
export async function filesOf(
  root: string,
  script: string,
  folders: string[],
): Promise<{ found: string[]; sought: string[] }> {
  const [found, sought] = [new Set<string>(), [] as string[]];
  const included = await Promise.all(folders.map((folder) => filesUnder(root, folder)));
  await followReferences(script, included.flat(), async (path) => {
    sought.push(path);
    const real = await respell(root, path);
    const bytes = real === undefined ? undefined : await readFile(join(root, real)).catch(() => undefined);
    if (real !== undefined && bytes) found.add(real);
    return bytes;
  });
  return { found: [...found].sort(), sought };
}
