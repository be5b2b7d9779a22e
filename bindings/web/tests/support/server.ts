// A web server on this machine for one test, with files from folders and from memory.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
};

export interface Server {
  url: string;
  /** By their paths, such as `/fire.lua`. They hide the folders' files. A number is a status to answer with. */
  files: Record<string, string | Uint8Array | number>;
  /** Folders on disk, by the start of the paths that they serve, such as `/scripts/`. */
  folders: Record<string, string>;
  /** A page to answer with for a missing file, as development servers do. */
  fallback?: string;
  /** Each answer waits for this, if it is set. */
  delay?: (path: string) => Promise<void> | undefined;
  /** The path of each request so far. */
  requests: string[];
  close(): Promise<void>;
}

export async function serve(folders: Server["folders"]): Promise<Server> {
  async function find(path: string) {
    const start = Object.keys(server.folders).find((start) => path.startsWith(start));
    if (path in server.files || start === undefined || path.includes("..")) return server.files[path];
    return readFile(join(server.folders[start]!, path.slice(start.length))).catch(() => undefined);
  }

  const http = createServer((request, response) => {
    const path = decodeURIComponent(new URL(request.url ?? "", server.url).pathname).replace(/\/$/, "/index.html");
    server.requests.push(path);
    void Promise.all([find(path), server.delay?.(path)]).then(([file]) => {
      const body = file ?? server.fallback ?? (path === "/favicon.ico" ? 204 : 404);
      response.writeHead(typeof body === "number" ? body : 200, {
        "content-type": TYPES[file === undefined ? ".html" : extname(path)] ?? "application/octet-stream",
        // An isolated page has the finest clock.
        "cross-origin-opener-policy": "same-origin",
        "cross-origin-embedder-policy": "require-corp",
      });
      response.end(typeof body === "number" ? undefined : body);
    });
  });
  await new Promise<void>((listening) => http.listen(0, "127.0.0.1", listening));
  const server: Server = {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`,
    files: {},
    folders,
    requests: [],
    close: () => new Promise((closed) => http.close(() => closed()).closeAllConnections()),
  };
  return server;
}
