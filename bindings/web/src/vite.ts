// A plugin for Vite. Importing a `.lua` file gives a bundle for a runtime's `load`, and saving a file reloads its effects.

import { isAbsolute, posix, relative, resolve } from "node:path";

import { normalizePath, type EnvironmentModuleNode, type Plugin, type ResolvedConfig, type ViteDevServer } from "vite";

import { filesOf } from "./adapters/disk.ts";
import { fold, isArt, isScript } from "./files/paths.ts";
import { SAVE_EVENT } from "./files/saves.ts";

export interface PluginOptions {
  /** The folder that imported scripts may read from, if they are in it. The default is each script's own folder. */
  root?: string;
  /** Folders of files that scripts name only by computed paths. They go into each bundle whose root holds them. */
  include?: string[];
}

const CLIENT = "virtual:moonspark-saves";
const announce = (detail: string) => `dispatchEvent(new CustomEvent("${SAVE_EVENT}", { detail: ${detail} }))`;

function isImportedScript(id: string): boolean {
  return isScript(id) && !id.includes("?") && !id.startsWith("\0");
}

/** A file's path from a folder, or `undefined` if it is not in the folder. */
function within(folder: string, file: string): string | undefined {
  const path = normalizePath(relative(folder, file));
  return path.split("/")[0] === ".." || isAbsolute(path) ? undefined : path;
}

/** The code of a bundle's module. Vite runs that again after each save, and the first bundle then takes the new files. */
function bundleCode(root: string, script: string, paths: string[]): string {
  const imports = paths.map(
    (path, index) => `import file${index} from ${JSON.stringify(`${posix.join(root, path)}?url`)};`,
  );
  const files = paths.map((path, index) => `[${JSON.stringify(path)}]: file${index}`);
  return `${imports.join("\n")}
let bundle = { script: ${JSON.stringify(script)}, files: { ${files.join(", ")} } };
if (import.meta.hot) {
  bundle = import.meta.hot.data.bundle = Object.assign(import.meta.hot.data.bundle ?? {}, bundle);
  import.meta.hot.accept();
  ${announce("bundle")};
}
export default bundle;
`;
}

export default function moonspark(options: PluginOptions = {}): Plugin {
  let config: ResolvedConfig;
  let server: ViteDevServer | undefined;
  /** For each imported script, the files that it has looked for, and the folders that it includes, all folded. */
  const inputs = new Map<string, string[]>();
  /** Every file that has been in a bundle. */
  const bundled = new Set<string>();

  return {
    name: "moonspark",

    // Bundling the package ahead of time would part it from its WebAssembly module.
    config: () => ({ optimizeDeps: { exclude: ["moonspark"] } }),
    configResolved: (resolved) => void (config = resolved),
    configureServer: (started) => void (server = started),

    resolveId: (id) => (id === CLIENT ? `\0${CLIENT}` : undefined),
    load(id) {
      if (id === `\0${CLIENT}`) return `import.meta.hot?.on("${SAVE_EVENT}", (url) => ${announce("url")});`;
      // The bundler would refuse a script that is not UTF-8. The server reads it itself, after checking that it may.
      if (config.command === "build" && isImportedScript(id)) return "";
    },
    transformIndexHtml() {
      return server && [{ tag: "script", attrs: { type: "module", src: `${config.base}@id/__x00__${CLIENT}` } }];
    },

    async transform(_code, id) {
      if (!isImportedScript(id)) return;
      const chosen = normalizePath(resolve(config.root, options.root ?? posix.dirname(id)));
      const root = within(chosen, id) === undefined ? posix.dirname(id) : chosen;
      const script = posix.relative(root, id);
      const folders = (options.include ?? []).flatMap((folder) => within(root, resolve(config.root, folder)) ?? []);
      const { found, sought } = await filesOf(root, script, folders);
      inputs.set(
        id,
        [...sought, ...folders].map((path) => fold(posix.resolve(root, path))),
      );
      for (const path of found) bundled.add(posix.join(root, path));
      // The server watches only the project's root by itself.
      if (within(config.root, root) === undefined)
        server?.watcher.add([...found, ...sought, ...folders].map((path) => posix.join(root, path)));
      return { code: bundleCode(root, script, found), map: { mappings: "" }, moduleType: "js" };
    },

    hotUpdate({ file, modules }) {
      if (this.environment.name !== "client" || !(isScript(file) || isArt(file))) return;
      // An effect that was loaded by its URL is in no module, so the page is told the URL.
      const served = (config.publicDir ? within(config.publicDir, file) : undefined) ?? within(config.root, file);
      if (served)
        this.environment.hot.send(SAVE_EVENT, config.base + served.split("/").map(encodeURIComponent).join("/"));

      const isInput = (input: string) => `${fold(file)}/`.startsWith(`${input}/`);
      const scripts = [...inputs].filter(([, paths]) => paths.some(isInput));
      const bundles = scripts.flatMap(([id]) => this.environment.moduleGraph.getModuleById(id) ?? []);
      if (bundles.length === 0 && !bundled.has(file)) return;
      // Vite would load the page again for a module that nothing imports any more. Only the game's own imports stay.
      const isTheGames = (importer: EnvironmentModuleNode) => importer.file !== file && !inputs.has(importer.id ?? "");
      return [...new Set([...bundles, ...modules.filter((module) => [...module.importers].some(isTheGames))])];
    },
  };
}
