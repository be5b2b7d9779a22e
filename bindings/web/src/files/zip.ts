// Reads a zip file's directory, and has the browser inflate its entries.

import { type Bytes, readUpTo } from "./streams.ts";

export interface ZipEntry {
  name: string;
  /** The size that the zip states. An entry of any other size is refused. */
  size: number;
  isLink: boolean;
  read(): Promise<Bytes>;
}

const [LOCAL_HEADER, DIRECTORY_ENTRY, DIRECTORY_END] = [0x04034b50, 0x02014b50, 0x06054b50];
const [STORED, DEFLATED] = [0, 8];
const NOT_WHOLE = "it is not a whole zip file";

export function isZip(bytes: Bytes): boolean {
  return bytes[0] === 0x50 && bytes[1] === 0x4b && bytes[2] === 3 && bytes[3] === 4;
}

const CRC_TABLE = /* @__PURE__ */ Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function crc32(bytes: Bytes): number {
  return ~bytes.reduce((crc, byte) => CRC_TABLE[(crc ^ byte) & 0xff]! ^ (crc >>> 8), ~0) >>> 0;
}

async function inflate(data: Bytes, size: number): Promise<Bytes | undefined> {
  return readUpTo(new Blob([data]).stream().pipeThrough(new DecompressionStream("deflate-raw")), size).catch(
    () => undefined,
  );
}

/** A zip's entries and its comment. */
export function readZip(bytes: Bytes): { entries: ZipEntry[]; comment: string } {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const u16 = (at: number) => view.getUint16(at, true);
  const u32 = (at: number) => view.getUint32(at, true);
  const has = (at: number, signature: number, length: number) => at + length <= bytes.length && u32(at) === signature;
  const text = (at: number, length: number) => new TextDecoder().decode(bytes.subarray(at, at + length));

  async function read(at: number): Promise<Bytes> {
    const [method, size, header] = [u16(at + 10), u32(at + 24), u32(at + 42)];
    if (u16(at + 8) & 1) throw new Error("it is encrypted");
    if (method !== STORED && method !== DEFLATED) throw new Error("it is compressed by a method other than Deflate");
    if (!has(header, LOCAL_HEADER, 30)) throw new Error("it is damaged");
    const start = header + 30 + u16(header + 26) + u16(header + 28);
    const data = bytes.subarray(start, start + u32(at + 20));
    const file = method === STORED ? data : await inflate(data, size);
    if (file?.length !== size || crc32(file) !== u32(at + 16)) throw new Error("it is damaged");
    return file;
  }

  // The directory's end is followed only by the comment, of at most 65,535 bytes.
  let end = bytes.length - 22;
  const earliest = Math.max(0, end - 0xffff);
  while (end >= earliest && !has(end, DIRECTORY_END, 22)) end--;
  if (end < earliest) throw new Error(NOT_WHOLE);
  const refuseZip64 = (...fields: number[]) => {
    if (fields.includes(0xffffffff)) throw new Error("it is in the Zip64 format; make it again with `moonspark pack`");
  };
  let next = u32(end + 16);
  refuseZip64(next);
  const entries = Array.from({ length: u16(end + 10) }, (): ZipEntry => {
    const at = next;
    if (!has(at, DIRECTORY_ENTRY, 46)) throw new Error(NOT_WHOLE);
    refuseZip64(u32(at + 20), u32(at + 24), u32(at + 42));
    next += 46 + u16(at + 28) + u16(at + 30) + u16(at + 32);
    const isLink = u16(at + 40) >> 12 === 0o12;
    return { name: text(at + 46, u16(at + 28)), size: u32(at + 24), isLink, read: () => read(at) };
  });
  return { entries, comment: text(end + 22, u16(end + 20)) };
}
