// Reads a stream of bytes, up to a limit.

export type Bytes = Uint8Array<ArrayBuffer>;

/** The most that a download may take, and the most that a pack may take unpacked. */
export const MOST_BYTES = 256 * 2 ** 20;
export const TOO_LARGE = "it is larger than the limit of 256 MiB";

/** All of a stream, or `undefined` as soon as it passes `most` bytes. */
export async function readUpTo(stream: ReadableStream<Uint8Array>, most: number): Promise<Bytes | undefined> {
  const [reader, chunks] = [stream.getReader(), [] as Uint8Array[]];
  let length = 0;
  for (let read; !(read = await reader.read()).done;) {
    length += read.value.length;
    if (length > most) return void reader.cancel().catch(() => {});
    chunks.push(read.value);
  }
  const bytes = new Uint8Array(length);
  chunks.reduce((at, chunk) => (bytes.set(chunk, at), at + chunk.length), 0);
  return bytes;
}

export function isBinary(value: unknown): value is BufferSource {
  return value instanceof ArrayBuffer || ArrayBuffer.isView(value);
}

/** A copy, so that the game may use its buffer again. */
export function copyOf(source: BufferSource): Bytes {
  const isView = ArrayBuffer.isView(source);
  return (
    isView ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength) : new Uint8Array(source)
  ).slice();
}
