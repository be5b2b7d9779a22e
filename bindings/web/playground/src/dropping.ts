// Takes the files that the user drops on the page, or chooses.

import { byId, messageOf } from "./dom.ts";
import { warn } from "./notices.ts";
import { draft, type Files, type Work } from "./work.ts";
import type { Workbench } from "./workbench.ts";

/** The most bytes that are read at once. It is also the limit for a pack. */
const MOST_BYTES = 256 << 20;

export function listenForFiles(onFiles: (files: File[]) => void): void {
  const chooser = byId<HTMLInputElement>("chooser");
  chooser.onchange = () => {
    onFiles([...(chooser.files ?? [])]);
    chooser.value = "";
  };
  // These come before the canvas's and the code pane's own listeners, which would take the files.
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    const listener = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      byId("drop-hint").hidden = type !== "dragover";
      if (type === "drop") onFiles([...event.dataTransfer.files]);
    };
    addEventListener(type, listener, { capture: true });
  }
}

/** Gives a new work for each effect among the files. If there is no effect among them, they are added to the open work. */
export async function takeFiles(chosen: File[], workbench: Workbench): Promise<Work[]> {
  if (chosen.reduce((size, file) => size + file.size, 0) > MOST_BYTES) {
    throw new Error(`These files come to more than the limit of ${MOST_BYTES >> 20} MiB.`);
  }
  const files: Files = new Map();
  for (const file of chosen) {
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Error(`Can't read ${file.name}. If it is a folder, choose the files in it, or make a zip of it.`);
    });
    files.set(file.name, new Uint8Array(bytes));
  }
  if (workbench.call(() => true) === undefined) throw new Error("Start the editor again before you add files.");

  const works: Work[] = [];
  let hasFailed = false;
  for (const name of files.keys()) {
    try {
      workbench.call((_, instance) => {
        for (const found of instance.findEffects(name, files)) {
          works.push(draft(found.script, found.files));
          if (found.warnings.length > 0) warn(found.warnings.map((warning) => `${name}: ${warning}`).join("\n"));
          found.free();
        }
      });
    } catch (error) {
      warn(`${messageOf(error).replace(/^can't/, "Can't")}.`);
      hasFailed = true;
    }
  }
  if (works.length === 0 && !hasFailed) workbench.change((playground) => playground.addFiles(files));
  return works;
}
