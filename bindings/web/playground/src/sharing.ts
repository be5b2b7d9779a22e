// The dialog that gives a link to the open work.

import { byId } from "./dom.ts";
import { packWork } from "./link.ts";
import type { Workbench } from "./workbench.ts";

/** Throws if the work is too large for a link. */
export async function share(workbench: Workbench): Promise<void> {
  const inputs = workbench.call((playground) => playground.inputs());
  const { work } = workbench;
  // While the editor is not running, what the effect reads is not known.
  const files = new Map([...work.files].filter(([path]) => !inputs?.size || inputs.has(path)));
  const address = new URL(`#script=${await packWork({ ...work, files })}`, location.href);
  address.search = "";

  const [field, note] = [byId<HTMLInputElement>("link"), byId("link-note")];
  field.value = address.href;
  note.textContent = `${address.href.length.toLocaleString("en")} characters`;
  byId("copy-link").onclick = async () => {
    field.select();
    try {
      await navigator.clipboard.writeText(address.href);
      note.textContent = "Copied";
    } catch {
      note.textContent = "The browser refused. Copy the selected text.";
    }
  };
  byId<HTMLDialogElement>("sharing").showModal();
  field.select();
}
