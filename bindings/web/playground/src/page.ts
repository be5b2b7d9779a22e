// Joins the parts of the page, and gives its buttons their commands.

import STARTER from "../../../../src/bin/moonspark/templates/starter.lua?raw";
import { byId, download, messageOf } from "./dom.ts";
import { listenForFiles, takeFiles } from "./dropping.ts";
import { showGallery } from "./gallery.ts";
import { Layout } from "./layout.ts";
import { Library } from "./library.ts";
import { Navigation } from "./navigation.ts";
import { tell, warn } from "./notices.ts";
import { share } from "./sharing.ts";
import { draft, encode, fileName, type Work } from "./work.ts";
import { Workbench } from "./workbench.ts";

showGallery();
const layout = new Layout();

/** The script that `moonspark new` starts with, without its first line, which is about the command. */
function starter(): Work {
  return draft("untitled.lua", new Map([["untitled.lua", encode(STARTER.slice(STARTER.indexOf("\n") + 1))]]));
}

/** Runs a command, and shows why if it fails. */
async function attempt(command: () => unknown): Promise<void> {
  try {
    await command();
  } catch (error) {
    warn(messageOf(error));
  }
}

export async function startPage(module: WebAssembly.Module): Promise<void> {
  const library = new Library();
  const workbench = new Workbench(module, library, layout);
  const navigation = new Navigation(library, workbench);

  const askToExport = (kind: "gif" | "sheet") => {
    // On a narrow screen, the dialog needs a view in which the canvas is tall.
    layout.show("controls");
    workbench.call((playground) => playground.askToExport(kind));
    byId("canvas").querySelector("canvas")?.focus();
  };
  const commands: Record<string, () => unknown> = {
    undo: () => workbench.change((playground) => playground.undo()),
    redo: () => workbench.change((playground) => playground.redo()),
    share: () => share(workbench),
    new: () => navigation.add([starter()]),
    open: () => byId("chooser").click(),
    "download-script": () => {
      const { path, text } = workbench.pane;
      download(fileName(path), workbench.call(() => workbench.work.files.get(path)) ?? encode(text));
    },
    "download-pack": () => workbench.call((playground) => download(`${workbench.work.name}.zip`, playground.pack())),
    "export-gif": () => askToExport("gif"),
    "export-sheet": () => askToExport("sheet"),
  };
  for (const [id, command] of Object.entries(commands)) {
    byId(id).onclick = () => {
      byId("menu").hidePopover();
      void attempt(command);
    };
  }
  listenForFiles((files) => void attempt(() => takeFiles(files, workbench, navigation)));

  const name = byId<HTMLInputElement>("name");
  name.onchange = () => {
    workbench.work.name = name.value.trim() || workbench.work.name;
    name.blur();
    library.keep(workbench.work);
  };
  addEventListener("keydown", explainSaving, { capture: true });
  addEventListener("beforeunload", (event) => library.hasUnstored && event.preventDefault());

  await navigation.start();
  name.disabled = byId<HTMLFieldSetElement>("commands").disabled = false;
}

/** The browser would answer Ctrl+S by saving the page's HTML. */
function explainSaving(event: KeyboardEvent): void {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  tell("Each edit goes to this browser's storage as you make it. For a file, use the File menu.");
}
