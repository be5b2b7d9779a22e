// Paths from an effect's root folder, with `/` between their parts.

/** A path's folder, which is empty or ends in `/`. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

/** The plain path that `written` means in a folder, or `undefined` if it leaves the root. */
export function resolve(folder: string, written: string): string | undefined {
  if (/^([/\\]|.:)|\0/.test(written)) return undefined;
  const parts: string[] = [];
  for (const part of (folder + written).split(/[/\\]/)) {
    if (part === ".." && parts.pop() === undefined) return undefined;
    if (part !== ".." && part !== "." && part !== "") parts.push(part);
  }
  return parts.join("/");
}

/** A path in a form that is the same for all its letter cases, and however its accents are encoded. */
export function fold(path: string): string {
  return path.toLowerCase().normalize();
}

export function isScript(path: string): boolean {
  return /\.luau?$/i.test(path);
}

/** Whether a path is that of an image or an atlas. */
export function isArt(path: string): boolean {
  return /[^/]\.(png|jpe?g|json)$/i.test(path);
}
