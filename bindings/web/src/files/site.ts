// Fetches files by their URLs, behind the files that the game has put in memory.

import { refuse } from "../check.ts";
import { type Bytes, copyOf, isBinary, MOST_BYTES, readUpTo, TOO_LARGE } from "./streams.ts";

/** Object stores answer 403 for a missing file, unless the reader may list them. */
const MISSING = [403, 404, 410];

export function toUrl(url: string | URL, what: string): URL {
  if (typeof url !== "string" && !(url instanceof URL)) refuse(url, what, "a URL");
  return new URL(url, typeof document === "object" ? document.baseURI : location.href);
}

/** A URL with no query, fragment or escapes, which is the same however the URL is written. */
export function addressOf(url: string | URL): string {
  const { protocol, host, pathname } = toUrl(url, "a file's URL");
  try {
    return `${protocol}//${host}${decodeURIComponent(pathname)}`;
  } catch {
    return `${protocol}//${host}${pathname}`;
  }
}

async function download(url: URL, isFresh: boolean): Promise<Bytes | undefined> {
  const response = await fetch(url, { cache: isFresh ? "no-cache" : "default" }).catch((cause: unknown) => {
    const advice = url.origin === location.origin ? "" : ", or the server doesn't allow this page to read it (CORS)";
    throw new Error(`the request for ${url.href} failed${advice}`, { cause });
  });
  // A development server answers for a missing file with its index.html.
  const isPage = response.ok && /^text\/html\b/i.test(response.headers.get("content-type") ?? "");
  if (isPage || !response.ok) {
    void response.body?.cancel().catch(() => {});
    if (isPage || MISSING.includes(response.status)) return undefined;
    throw new Error(`the server answered ${response.status} for ${url.href}`);
  }
  const bytes = response.body ? await readUpTo(response.body, MOST_BYTES) : new Uint8Array();
  if (!bytes) throw new Error(TOO_LARGE);
  return bytes;
}

export class Site {
  /** The files that are in memory, by their addresses. */
  readonly #inMemory = new Map<string, Bytes>();
  /** Effects that load together share their downloads. Afterwards, the browser's cache does the sharing. */
  readonly #downloads = new Map<string, Promise<Bytes | undefined>>();

  /** Gives the file's URL. */
  setFile(url: string | URL, contents: string | BufferSource | null): string {
    const whole = toUrl(url, "setFile's URL");
    if (contents === null) this.#inMemory.delete(addressOf(whole));
    else if (typeof contents === "string") this.#inMemory.set(addressOf(whole), new TextEncoder().encode(contents));
    else if (isBinary(contents)) this.#inMemory.set(addressOf(whole), copyOf(contents));
    else refuse(contents, "setFile's contents", "a string, bytes or null");
    return whole.href;
  }

  /** The paths of the files in memory that are under the folder with this address. */
  pathsUnder(folder: string): string[] {
    return [...this.#inMemory.keys()].filter((it) => it.startsWith(folder)).map((it) => it.slice(folder.length));
  }

  /** A file's bytes, or `undefined` if there is no such file. If `isFresh`, the server is asked whatever the cache has. */
  async read(url: URL, isFresh: boolean): Promise<Bytes | undefined> {
    const known = this.#inMemory.get(addressOf(url)) ?? (isFresh ? undefined : this.#downloads.get(url.href));
    if (known) return known;
    const bytes = download(url, isFresh).finally(() => this.#downloads.delete(url.href));
    this.#downloads.set(url.href, bytes);
    return bytes;
  }
}
