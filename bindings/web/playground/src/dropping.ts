// Takes the files that the user drops on the page, or chooses.

import type { Found } from "../wasm/moonspark.js";
import { byId, messageOf } from "./dom.ts";
import type { Navigation } from "./navigation.ts";
import { tell, warn } from "./notices.ts";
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

async function read(chosen: File[]): Promise<Files> {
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
  return files;
}

/** Opens each effect among the files as a new work. If there is no effect among them, they are added to the open work. */
export async function takeFiles(chosen: File[], workbench: Workbench, navigation: Navigation): Promise<void> {
  const files = await read(chosen);
  await workbench.startEngine();
  const works: Work[] = [];
  let hasFailed = false;
  for (const name of files.keys()) {
    try {
      const isImport = workbench.call((_, instance) => instance.isImportable(name));
      works.push(...findWorks(workbench, name, files, false));
      if (!isImport) continue;
      const run = () => void navigation.add(findWorks(workbench, name, files, true));
      tell(`Imported ${name}. If it is upside down, it was made for an engine whose y goes the other way.`, {
        label: "Flip y",
        run,
      });
    } catch (error) {
      warn(`${messageOf(error).replace(/^can't/, "Can't")}.`);
      hasFailed = true;
    }
  }
  if (works.length > 0 || hasFailed) return navigation.add(works);
  if (!workbench.isEditing) throw new Error("Start the effect before you add files to it.");
  workbench.change((playground) => playground.addFiles(files));
}

function findWorks(workbench: Workbench, name: string, files: Files, flipsY: boolean): Work[] {
  const toWork = (found: Found) => {
    const { script, files, warnings } = found;
    found.free();
    if (warnings.length > 0) warn(warnings.map((warning) => `${name}: ${warning}`).join("\n"));
    return draft(script, files);
  };
  return workbench.call((_, instance) => instance.findEffects(name, files, flipsY).map(toWork)) ?? [];
}
