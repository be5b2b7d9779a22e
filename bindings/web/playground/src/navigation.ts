// Keeps the address, the title and the list of effects in step with the open work.
//
// Opening another effect never replaces a work, because each edit has already gone to the library.

import { byId, messageOf, setText } from "./dom.ts";
import { markOpen, showOwn } from "./gallery.ts";
import { wasKilledWhileStarting } from "./hang-guard.ts";
import type { Library } from "./library.ts";
import { warn } from "./notices.ts";
import { FIRST_FRAGMENT, homeFragment, workAt } from "./routes.ts";
import type { Summary, Work } from "./work.ts";
import type { Workbench } from "./workbench.ts";

export class Navigation {
  readonly #library: Library;
  readonly #workbench: Workbench;
  /** The fragment that the open work was found at. */
  #fragment = "";
  /** The fragment that was last put in the address. It is unknown after the user has changed the address. */
  #address?: string;
  /** Each change of work waits for the change before it. */
  #queue: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(library: Library, workbench: Workbench) {
    [this.#library, this.#workbench] = [library, workbench];
    library.onChange = () => this.#show();
    addEventListener("hashchange", ({ newURL }) => void this.#inTurn(() => this.#open(new URL(newURL).hash)));
    addEventListener("focus", () => void library.refresh());
  }

  /** Opens the work that the address names, or else the latest work, or else the gallery's first effect. */
  async start(): Promise<void> {
    const plays = !wasKilledWhileStarting();
    await this.#inTurn(async () => {
      await this.#library.refresh();
      for (const fragment of [location.hash, "", FIRST_FRAGMENT]) if (await this.#open(fragment, plays)) break;
    });
  }

  /** Adds new works to the library, and opens the first. */
  async add(works: Work[]): Promise<void> {
    const [first] = works;
    if (!first) return;
    works.toReversed().forEach((work) => this.#library.keep(work));
    await this.#inTurn(async () => {
      await this.#workbench.open(first);
      history.pushState(null, "", `#work=${first.id}`);
    });
  }

  async #inTurn(change: () => Promise<unknown>): Promise<void> {
    this.#waiting += 1;
    const done = this.#queue.then(change).finally(() => {
      this.#waiting -= 1;
      this.#address = undefined;
      this.#show();
    });
    this.#queue = done.catch(() => {});
    await done;
  }

  /** If the fragment leads to no work, it says why, leaves the open work as it is, and gives false. */
  async #open(wanted: string, plays = true): Promise<boolean> {
    const fragment = wanted || homeFragment(this.#library);
    const work = await workAt(fragment, this.#library).catch((error) => warn(messageOf(error)));
    if (!work) return false;
    this.#fragment = fragment;
    // A gallery's effect has no code of the user's to suspect.
    if (plays || work.files.size === 0) {
      await this.#workbench.open(work);
    } else {
      await this.#workbench.startEngine();
      this.#workbench.openWithoutPlaying(work);
      this.#workbench.offerToPlay();
    }
    return true;
  }

  #show(): void {
    const { work } = this.#workbench;
    showOwn(this.#library.list(), (summary) => void this.#delete(summary).catch((error) => warn(messageOf(error))));
    if (this.#waiting > 0) return;
    const fragment = work.id === undefined ? this.#fragment : `#work=${work.id}`;
    // The address is left alone unless it must change, since a new one may be waiting for its event.
    if (fragment !== this.#address) history.replaceState(null, "", (this.#address = fragment));
    markOpen(fragment);
    document.title = `${work.name} · Moonspark playground`;
    const name = byId<HTMLInputElement>("name");
    if (document.activeElement !== name) name.value = work.name;
    this.#showStorage(work);
  }

  #showStorage(work: Work): void {
    const isUnstored = this.#library.isUnstored(work);
    const hasFailed = isUnstored && this.#library.failure !== undefined;
    const state = hasFailed ? "Not stored" : isUnstored ? "Storing…" : "Stored in this browser";
    setText(byId("storage"), work.id === undefined ? "Edit it to keep a copy" : state);
    byId("storage").className = hasFailed ? "error" : "";
  }

  async #delete({ id, name }: Summary): Promise<void> {
    if (!confirm(`Delete ${name} from this browser? This can't be undone.`)) return;
    if (this.#workbench.work.id === id) await this.#inTurn(() => this.#open(FIRST_FRAGMENT));
    await this.#library.delete(id);
  }
}
