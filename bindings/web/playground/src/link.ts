// Puts a work in the fragment of a link, and takes it out again.
//
// The fragment holds gzip in URL-safe base 64. Within that are a line of JSON that lists the files, and then their bytes.

import { draft, encode, type Work } from "./work.ts";

/** The most characters that a link's work may have. Some browsers refuse a longer address. */
const LONGEST = 64_000;
const MOST_UNPACKED_BYTES = 4 << 20;
const LINE_FEED = 10;
const DAMAGED = "This link is damaged. It may have been cut short when it was sent.";
const TOO_LARGE = "This link holds more than the playground opens.";

interface Header {
  name: string;
  script: string;
  /** Each file's path and size. */
  files: [string, number][];
}

/** Throws if the work is too large for a link. */
export async function packWork({ name, script, files }: Work): Promise<string> {
  const header: Header = { name, script, files: [...files].map(([path, bytes]) => [path, bytes.length]) };
  const whole = new Blob([encode(`${JSON.stringify(header)}\n`), ...files.values()]);
  const tooLarge = new Error("This effect is too large for a link. Download it as a pack, and send that.");
  if (whole.size > MOST_UNPACKED_BYTES) throw tooLarge;
  const packed = await new Response(whole.stream().pipeThrough(new CompressionStream("gzip"))).bytes();
  if (packed.length > (LONGEST * 3) / 4) throw tooLarge;
  const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Throws if the text is damaged or too large. */
export async function unpackWork(text: string): Promise<Work> {
  if (text.length > LONGEST) throw new Error(TOO_LARGE);
  let work: Work | undefined;
  try {
    const bytes = await decompress(atob(text.replaceAll("-", "+").replaceAll("_", "/")));
    work = bytes && parse(bytes);
  } catch (cause) {
    throw new Error(DAMAGED, { cause });
  }
  if (!work) throw new Error(TOO_LARGE);
  return work;
}

/** Gives `undefined` as soon as the result passes the limit. */
async function decompress(binary: string): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const packed = new Blob([Uint8Array.from(binary, (letter) => letter.charCodeAt(0))]);
  const reader = packed.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const bytes = new Uint8Array(MOST_UNPACKED_BYTES);
  let size = 0;
  for (let chunk; (chunk = (await reader.read()).value); size += chunk.length) {
    if (size + chunk.length > bytes.length) return undefined;
    bytes.set(chunk, size);
  }
  return bytes.subarray(0, size);
}

function parse(bytes: Uint8Array<ArrayBuffer>): Work {
  let start = bytes.indexOf(LINE_FEED) + 1;
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start))) as Header;
  const work = draft(header.script);
  for (const [path, size] of header.files) {
    if (typeof path !== "string" || !Number.isInteger(size) || size < 0) throw new Error("A file is listed wrongly.");
    work.files.set(path, bytes.slice(start, (start += size)));
  }
  if (start !== bytes.length || !work.files.has(work.script) || typeof header.name !== "string") {
    throw new Error("The list of files does not match their bytes.");
  }
  return { ...work, name: header.name.slice(0, 60) };
}
