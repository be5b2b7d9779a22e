// A plugin for Vite. Importing a `.lua` file gives a bundle for a runtime's `load`, and saving a file reloads its effects.

import { isAbsolute, posix, relative, resolve } from "node:path";

import { normalizePath, type Plugin, type ResolvedConfig } from "vite";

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
  /** For each imported script, the files that it has looked for, and the folders that it includes, all folded. */
  const inputs = new Map<string, string[]>();

  return {
    name: "moonspark",

    // Bundling the package ahead of time would part it from its WebAssembly module.
    config: () => ({ optimizeDeps: { exclude: ["moonspark"] } }),
    configResolved: (resolved) => void (config = resolved),

    resolveId: (id) => (id === CLIENT ? `\0${CLIENT}` : undefined),
    load: (id) =>
      id === `\0${CLIENT}` ? `import.meta.hot?.on("${SAVE_EVENT}", (url) => ${announce("url")});` : undefined,
    transformIndexHtml(_html, { server }) {
      return server && [{ tag: "script", attrs: { type: "module", src: `${config.base}@id/__x00__${CLIENT}` } }];
    },

    async transform(_code, id) {
      if (!isScript(id) || id.includes("?") || id.startsWith("\0")) return;
      const chosen = normalizePath(resolve(config.root, options.root ?? posix.dirname(id)));
      const root = within(chosen, id) === undefined ? posix.dirname(id) : chosen;
      const script = posix.relative(root, id);
      const folders = (options.include ?? []).flatMap((folder) => within(root, resolve(config.root, folder)) ?? []);
      const { found, sought } = await filesOf(root, script, folders);
      inputs.set(
        id,
        [...sought, ...folders].map((path) => fold(posix.resolve(root, path))),
      );
      if (config.command === "build") for (const path of found) this.addWatchFile(posix.join(root, path));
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
      return bundles.length > 0 ? [...new Set([...modules, ...bundles])] : undefined;
    },
  };
}
