// Stores works in IndexedDB. Each write is one transaction, so a work is never half stored.

import { type DBSchema, type IDBPDatabase, openDB } from "idb";

import type { Summary, Work } from "./work.ts";

interface Schema extends DBSchema {
  works: { key: string; value: Summary };
  files: { key: [string, string]; value: { id: string; path: string; bytes: Uint8Array<ArrayBuffer> } };
}

let opened: Promise<IDBPDatabase<Schema>> | undefined;

/** After a failure, the next call opens the database again. */
async function database(): Promise<IDBPDatabase<Schema>> {
  const forget = () => (opened = undefined);
  opened ??= openDB<Schema>("moonspark-playground", 1, {
    upgrade(created) {
      created.createObjectStore("works", { keyPath: "id" });
      created.createObjectStore("files", { keyPath: ["id", "path"] });
    },
    terminated: forget,
  });
  opened.catch(forget);
  return opened;
}

/** An array sorts after every string. */
const filesOf = (id: string) => IDBKeyRange.bound([id], [id, []]);

export async function readSummaries(): Promise<Summary[]> {
  return (await database()).getAll("works");
}

export async function readWork(id: string): Promise<Work | undefined> {
  const transaction = (await database()).transaction(["works", "files"]);
  const summary = await transaction.objectStore("works").get(id);
  const files = await transaction.objectStore("files").getAll(filesOf(id));
  if (!summary) return undefined;
  const { revision, name, script } = summary;
  return { id, revision, name, script, files: new Map(files.map(({ path, bytes }) => [path, bytes])) };
}

/**
 * Stores a work's changed files, or all its files if it is not stored yet. It gives the new summary. It stores
 * nothing, and gives `undefined`, if another tab has stored the work since this tab read it.
 */
export async function writeWork(work: Work & { id: string }, changedPaths: Set<string>): Promise<Summary | undefined> {
  const transaction = (await database()).transaction(["works", "files"], "readwrite");
  const write = async () => {
    const { id, revision, name, script } = work;
    const stored = await transaction.objectStore("works").get(id);
    if (stored && stored.revision !== revision) return undefined;
    const files = [...work.files].filter(([path]) => !stored || changedPaths.has(path));
    const summary = { ...stored, id, revision: revision + 1, name, script, changed: Date.now() };
    await Promise.all([
      ...files.map(([path, bytes]) => transaction.objectStore("files").put({ id, path, bytes })),
      transaction.objectStore("works").put(summary),
    ]);
    return summary;
  };
  const [written] = await Promise.all([write(), transaction.done]);
  if (written) work.revision = written.revision;
  return written;
}

export async function writeThumbnail(id: string, thumbnail: Uint8Array<ArrayBuffer>): Promise<void> {
  const transaction = (await database()).transaction("works", "readwrite");
  const stored = await transaction.store.get(id);
  await Promise.all([stored && transaction.store.put({ ...stored, thumbnail }), transaction.done]);
}

export async function deleteWork(id: string): Promise<void> {
  const transaction = (await database()).transaction(["works", "files"], "readwrite");
  const deletions = [transaction.objectStore("works").delete(id), transaction.objectStore("files").delete(filesOf(id))];
  await Promise.all([...deletions, transaction.done]);
}
