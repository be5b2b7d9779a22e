// The user's works. Each change is stored at once, and a work that can't be stored stays in memory.

import * as database from "./database.ts";
import { messageOf } from "./dom.ts";
import { warn } from "./notices.ts";
import { newId, type Summary, type Work } from "./work.ts";

type KeptWork = Work & { id: string };

export class Library {
  /** Called when the list, a work's id or name, or the state of storage has changed. */
  onChange = () => {};
  /** Why the last attempt to store failed. */
  failure?: string;
  #stored: Summary[] = [];
  /** The works with changes that are not stored yet, each with the paths that have changed. */
  readonly #unstored = new Map<KeptWork, Set<string>>();
  #writing?: Promise<void>;

  get hasUnstored(): boolean {
    return this.#unstored.size > 0;
  }

  isUnstored(work: Work): boolean {
    return this.#unstored.has(work as KeptWork);
  }

  /** The most recently changed work comes first. */
  list(): Summary[] {
    const all = new Map(this.#stored.map((summary) => [summary.id, summary]));
    for (const { id, revision, name, script } of this.#unstored.keys()) {
      all.set(id, { ...all.get(id), id, revision, name, script, changed: Date.now() });
    }
    return [...all.values()].sort((a, b) => b.changed - a.changed);
  }

  /** Reads the list again, since another tab may have changed it. A failure shows when something is to be stored. */
  async refresh(): Promise<void> {
    this.#stored = await database.readSummaries().catch(() => this.#stored);
    this.onChange();
  }

  async read(id: string): Promise<Work | undefined> {
    return [...this.#unstored.keys()].find((work) => work.id === id) ?? database.readWork(id);
  }

  /** Notes that a work's name, or some of its files, have changed. A draft becomes one of the user's works. */
  keep(work: Work, paths: Iterable<string> = []): void {
    const kept = work.id === undefined ? this.#makeNew(work) : (work as KeptWork);
    this.#unstored.set(kept, new Set([...(this.#unstored.get(kept) ?? []), ...paths]));
    this.#writing ??= this.#writeAll().finally(() => (this.#writing = undefined));
    this.onChange();
  }

  hasThumbnail(id: string): boolean {
    return this.#stored.some((summary) => summary.id === id && summary.thumbnail);
  }

  async setThumbnail(id: string, thumbnail: Uint8Array<ArrayBuffer>): Promise<void> {
    // A work is whole without its picture, so a failure needs no message.
    await database.writeThumbnail(id, thumbnail).catch(() => {});
    await this.refresh();
  }

  async delete(id: string): Promise<void> {
    await this.#writing;
    [...this.#unstored.keys()].filter((work) => work.id === id).forEach((work) => this.#unstored.delete(work));
    if (this.#stored.some((summary) => summary.id === id)) await database.deleteWork(id);
    await this.refresh();
  }

  /** Gives a work a new id, and a name that no other work has. */
  #makeNew(work: Work): KeptWork {
    const taken = new Set(this.list().map((summary) => summary.name));
    const stem = work.name.replace(/ \d+$/, "");
    let name = work.name;
    for (let number = 2; taken.has(name); number++) name = `${stem} ${number}`;
    return Object.assign(work, { id: newId(), revision: 0, name });
  }

  /** A work that fails keeps no other from being stored. The next change tries that work again. */
  async #writeAll(): Promise<void> {
    const failed = new Set<KeptWork>();
    let failure: string | undefined;
    // Changes that come during a write replace the set of paths, and so bring another write.
    for (let next; (next = [...this.#unstored.keys()].find((work) => !failed.has(work)));) {
      try {
        await this.#write(next);
      } catch (error) {
        failed.add(next);
        failure = messageOf(error).replace(/\.$/, "") || (error as Error).name;
      }
    }
    if (failure !== undefined && this.failure === undefined) {
      warn(`This browser can't store your work: ${failure}. Download it from the File menu before you leave.`);
    }
    this.failure = failure;
    this.onChange();
  }

  async #write(work: KeptWork): Promise<void> {
    const paths = this.#unstored.get(work)!;
    const written = await database.writeWork(work, paths);
    if (!written) {
      const { name } = work;
      warn(`${name} was changed in another tab too. This tab's version is kept as ${this.#makeNew(work).name}.`);
      return this.refresh();
    }
    this.#stored = [written, ...this.#stored.filter(({ id }) => id !== written.id)];
    if (this.#unstored.get(work) === paths) this.#unstored.delete(work);
  }
}
