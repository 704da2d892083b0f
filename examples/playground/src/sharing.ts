/** Ways in and out: dropped files, dumps, and links that carry a script. */

import { announce, byId, h } from "./dom";
import type { Engine } from "./engine";
import { offerDownload, toBase64 } from "./files";
import type { SessionPane } from "./session";

const LARGEST_SHOWN = 50_000; // bytes of a script
const LINK_PREFIX = "#sql=";

export function setUpSharing(engine: Engine, pane: SessionPane): void {
  const openFiles = async (files: FileList | null | undefined) => {
    for (const file of [...(files ?? [])]) await openFile(file, engine, pane);
  };
  const picker = byId<HTMLInputElement>("file");
  byId("open").onclick = () => picker.click();
  picker.onchange = async () => {
    const opening = openFiles(picker.files);
    picker.value = ""; // so that the same file can be chosen again
    await opening;
  };

  // These listeners capture, because the editor would paste a file that is dropped on it.
  const onFiles = (type: "dragover" | "dragleave" | "drop") => {
    const listener = async (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") await openFiles(event.dataTransfer.files);
    };
    addEventListener(type, listener, { capture: true });
  };
  (["dragover", "dragleave", "drop"] as const).forEach(onFiles);

  byId("dump").onclick = async () => offerDownload("minidb.sql", await engine.ask("dump", {}));
  byId("link").onclick = () => offerLink(pane.editor.text);
  window.onhashchange = () => showLinkedScript(pane);
  showLinkedScript(pane);
}

/** A CSV file is imported at once. A script could do anything, so it is only shown. */
async function openFile(file: File, engine: Engine, pane: SessionPane): Promise<void> {
  const name = file.name.replace(/[\p{Cc}"]/gu, "_").replace(/^[-~]/, "_");
  const quoted = `'${name.replaceAll("'", "''")}'`;
  await engine.ask("upload", { name, base64: await toBase64(file) });
  if (/\.(csv|tsv)$/i.test(name)) {
    pane.editor.show(`\\import ${quoted}`);
    return pane.run();
  }
  // A script that is long, or is not UTF-8, is left to Python.
  const text = file.size <= LARGEST_SHOWN ? await file.text() : null;
  pane.editor.show(text === null || /[\0\uFFFD]/u.test(text) ? `\\i ${quoted}` : text);
  announce("script", `${file.name} is ready in the editor. Press Run to run it.`);
}

async function offerLink(sql: string): Promise<void> {
  const link = new URL(LINK_PREFIX + encodeURIComponent(sql), location.href).href;
  const field = h("input", { value: link, readOnly: true, ariaLabel: "Link" });
  announce("link", "This link carries the script of session A, but not your tables. ", field);
  field.select();
  await navigator.clipboard?.writeText(link).catch(() => {}); // if that is refused, the user can copy the field
}

function showLinkedScript(pane: SessionPane): void {
  if (!location.hash.startsWith(LINK_PREFIX)) return;
  pane.editor.show(new URLSearchParams(location.hash.slice(1)).get("sql") ?? "");
  history.replaceState(null, "", location.pathname + location.search); // a reload must not overwrite later edits
  announce(
    "script",
    "The script in the editor came with the link, and has not been run. Read it before you press Run.",
  );
}
