// The places that an effect's files come from: a folder on a server, a pack, a bundle or a string.

import * as check from "../check.ts";
import { messageOf } from "../errors.ts";
import { openPack } from "./pack.ts";
import { fold, resolve } from "./paths.ts";
import { addressOf, type Site, toUrl } from "./site.ts";
import { type Bytes, copyOf, isBinary } from "./streams.ts";
import { isZip } from "./zip.ts";

/** What importing a `.lua` file gives, with the Vite plugin. */
export interface Bundle {
  /** The main script's path from the effect's root folder. */
  readonly script: string;
  /** The URL of each file, by its path. */
  readonly files: Readonly<Record<string, string>>;
}

/** The URL of a script or a pack, a pack's bytes, or a bundle. */
export type EffectSource = string | URL | Blob | BufferSource | Bundle;

export interface LoadOptions {
  /** For a script at a URL: the folder that it may read from. The default is its own folder. */
  root?: string | URL;
  /** For a zip that holds several effects: the path of the one to load. */
  script?: string;
}

/** @internal */
export interface Origin {
  /** The main script's path. */
  script: string;
  /** What messages put before each path. */
  prefix: string;
  /** Whether `names` are all the files that there are. */
  isListed: boolean;
  /** Whether the effect is likely to need all of `names`. */
  needsAll?: boolean;
  /** What an error adds when a file is missing. */
  advice?: string;
  names(): string[];
  /** A file's bytes, or `undefined` if there is no such file. */
  read(path: string, isFresh: boolean): Promise<Bytes | undefined>;
  /** Whether a change at an address, or to a bundle, concerns an effect that has asked for these paths. */
  isChangedBy?(changed: string | object, paths: string[]): boolean;
}

/** @internal */
export function textOrigin(text: string, name: string): Origin & { bytes: Bytes } {
  const script = resolve("", name) || check.refuse(name, "a script's name", "a relative path");
  const bytes = new TextEncoder().encode(text);
  const read = (path: string) => Promise.resolve(path === script ? bytes : undefined);
  return { script, prefix: "", isListed: true, names: () => [script], read, bytes };
}

function bundleOrigin(bundle: Bundle, site: Site): Origin {
  return {
    script: bundle.script,
    prefix: "",
    isListed: true,
    needsAll: true,
    advice: "If the script computes that path, give its folder to the Vite plugin's `include`.",
    names: () => Object.keys(bundle.files),
    async read(path, isFresh) {
      return Object.hasOwn(bundle.files, path)
        ? site.read(toUrl(bundle.files[path]!, "a file's URL"), isFresh)
        : undefined;
    },
    isChangedBy: (changed) => changed === bundle,
  };
}

/** How messages write an address: from the page's folder if it is under that, or else from the page's server. */
function shown(address: string): string {
  const base = [addressOf("."), addressOf("/").slice(0, -1)].find((folder) =>
    address.startsWith(folder.replace(/\/?$/, "/")),
  );
  return address.slice(base?.length);
}

/** `first` is the first download of the script, which has told it from a pack. */
function folderOrigin(url: URL, root: URL, site: Site, first: Promise<Bytes | undefined> | undefined): Origin {
  const folder = addressOf(root);
  if (!addressOf(url).startsWith(folder)) throw new Error(`${url.href} is outside of the root folder, ${root.href}`);
  const script = addressOf(url).slice(folder.length);
  return {
    script,
    prefix: shown(folder),
    isListed: false,
    names: () => site.pathsUnder(folder),
    read(path, isFresh) {
      if (path !== script) return site.read(new URL(path.split("/").map(encodeURIComponent).join("/"), root), isFresh);
      const bytes = first ?? site.read(url, isFresh);
      first = undefined;
      return bytes;
    },
    isChangedBy: (changed, paths) =>
      typeof changed === "string" && paths.some((it) => fold(folder + it) === fold(changed)),
  };
}

async function urlOrigin(url: URL, { root, script }: LoadOptions, site: Site): Promise<Origin> {
  // A URL of data or of a blob has no folder.
  const hasFolder = url.pathname.startsWith("/");
  const name = hasFolder ? shown(addressOf(url)) : "the pack";
  const first = site.read(url, false);
  const bytes = await first.catch((cause: unknown) => {
    if (hasFolder && !/\.zip$/i.test(name)) return undefined;
    throw new Error(`can't read ${name}: ${messageOf(cause)}`, { cause });
  });
  if (!bytes && (!hasFolder || /\.zip$/i.test(name))) throw new Error(`can't find ${name}`);
  if (bytes && (isZip(bytes) || /\.zip$/i.test(name))) return openPack(bytes, name, script);
  if (!hasFolder) return { ...textOrigin("", "script.lua"), read: () => first };
  const folder = root === undefined ? new URL(".", url) : toUrl(root, "load's root");
  folder.pathname = folder.pathname.replace(/\/?$/, "/");
  return folderOrigin(url, folder, site, first);
}

/** @internal */
export async function open(source: EffectSource, options: LoadOptions, site: Site): Promise<Origin> {
  const { script } = check.options(options, "load's options", ["root", "script"]);
  if (script !== undefined) check.text(script, "load's script");
  if (typeof source === "string" && source.includes("\n")) {
    throw new TypeError("load takes a URL, and this has several lines; for the text of a script, use loadText");
  }
  if (typeof source === "string" || source instanceof URL) return urlOrigin(toUrl(source, "load's URL"), options, site);
  if (source instanceof Blob) {
    return openPack(
      new Uint8Array(await source.arrayBuffer()),
      source instanceof File ? source.name : "the pack",
      script,
    );
  }
  if (isBinary(source)) return openPack(copyOf(source), "the pack", script);
  if (typeof source?.script === "string" && typeof source.files === "object") return bundleOrigin(source, site);
  return check.refuse(source, "load's source", "a URL, the bytes of a pack, or an imported script");
}
