/** The web worker. It loads Pyodide and minidb, and then passes messages between the page and engine/playground.py. */

import type * as Pyodide from "pyodide";
import { Mailbox } from "../mailbox";
import type { Message, Request, SessionName, Start } from "../protocol";

declare const self: DedicatedWorkerGlobalScope;
declare const DOWNLOAD_BYTES: number;

const DOWNLOAD_SHARE = 0.6; // of the progress bar
const PACKAGES = "/home/packages";
const DATABASE = "/home/database";

let lastId = 0;
let handle: (request: string) => void;

function tell(message: Message): void {
  self.postMessage(message);
}

/** Pyodide fetches its own files, so the only way to count their bytes is to wrap `fetch`. */
function reportDownloads(): void {
  const plainFetch = self.fetch;
  let bytes = 0;
  const count = (chunk: Uint8Array) => {
    bytes += chunk.length;
    const share = Math.min(bytes / DOWNLOAD_BYTES, 1);
    tell({ event: "progress", share: DOWNLOAD_SHARE * share, label: `Downloading, ${Math.round(100 * share)}%` });
  };
  self.fetch = async (url, options) => {
    const response = await plainFetch(url, { ...options, cache: "no-cache" }); // the folder may have been built again
    if (!response.ok) throw new Error(`${response.url} could not be loaded (${response.status}).`);
    void response.clone().body?.pipeTo(new WritableStream({ write: count }));
    return response;
  };
}

async function loadPython(): Promise<Pyodide.PyodideAPI> {
  const indexURL = new URL("pyodide/", self.location.href).href;
  const { loadPyodide }: typeof Pyodide = await import(`${indexURL}pyodide.mjs`);
  return loadPyodide({ indexURL, stdin: () => null, env: { PYTHONPATH: PACKAGES } });
}

async function start({ files, wantsSample, memory }: Start): Promise<void> {
  reportDownloads();
  const download = async (name: string) => (await fetch(name)).arrayBuffer();
  const [python, ...archives] = await Promise.all([loadPython(), download("packages.zip"), download("minidb.zip")]);

  tell({ event: "progress", share: 0.7, label: "Starting minidb" });
  for (const archive of archives) python.unpackArchive(archive, "zip", { extractDir: PACKAGES });
  python.runPython("import importlib; importlib.invalidate_caches()");
  const { Playground } = python.pyimport("examples.playground.engine.playground");

  tell({ event: "progress", share: 0.9, label: "Opening the database" });
  python.FS.mkdirTree(DATABASE);
  for (const [name, blob] of files)
    python.FS.writeFile(`${DATABASE}/${name}`, new Uint8Array(await blob.arrayBuffer()));
  const playground = Playground(pageForPython(memory && new Mailbox(memory)), DATABASE, wantsSample);
  handle = (request) => playground.handle(request);
  tell({ event: "ready" });
}

/** This is the `Page` of engine/page.py. */
function pageForPython(mailbox: Mailbox | null): object {
  return {
    can_interrupt: mailbox !== null,
    send: (message: string) => tell(JSON.parse(message)),
    receive: (seconds: number) => accept(mailbox?.take(lastId, 1000 * seconds) ?? null),
    is_stopping: (session: SessionName) => mailbox?.isStopping(session) ?? false,
  };
}

/** Each request comes both as a message and through the mailbox. Whichever is seen first counts. */
function accept(request: Request | null): string | undefined {
  if (request === null || request.id <= lastId) return undefined;
  lastId = request.id;
  return JSON.stringify(request);
}

function fail(error: unknown): void {
  tell({ event: "failed", reason: error instanceof Error ? error.message : String(error) });
}

self.onunhandledrejection = (event) => fail(event.reason);
self.onmessage = async ({ data }: MessageEvent<Start | Request>) => {
  if ("files" in data) return start(data);
  const request = accept(data);
  if (request) handle(request);
};
