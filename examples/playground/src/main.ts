/** The playground's page. This file makes its parts, connects them, and starts Python. */

import "./style.css";
import { announce, button, byId, h, withdraw } from "./dom";
import { Engine } from "./engine";
import { Guide } from "./guide";
import { Pictures } from "./pictures";
import { SessionPane } from "./session";
import { setUpSharing } from "./sharing";
import { recall, remember, Storage } from "./storage";
import { listTables } from "./tables";

const FIRST_QUERY = `-- Press Run, or Ctrl+Enter.
SELECT d.name AS department, count(*) AS students
FROM student AS s
JOIN department AS d ON d.code = s.major
WHERE s.start_year >= 2024
GROUP BY d.name;`;
const NO_SHARED_MEMORY =
  "This browser does not let the page share memory with minidb. So one session cannot wait for the other's lock, " +
  "and Stop restarts minidb, which keeps only what is committed.";
const ISOLATION_PATIENCE = 3000;

/** If the host has not sent the headers that shared memory needs, install workers/isolation.ts and load again, once. */
async function isolate(): Promise<void> {
  const hasJustTried = history.state === "isolating";
  history.replaceState(null, "");
  if (crossOriginIsolated || hasJustTried || !navigator.serviceWorker) return;
  const timeIsUp = new Promise((resolve) => setTimeout(resolve, ISOLATION_PATIENCE));
  const installing = navigator.serviceWorker.register("isolation.js").then((it) => it && navigator.serviceWorker.ready);
  if (!(await Promise.race([installing, timeIsUp]))) return;
  history.replaceState("isolating", "");
  location.reload();
  await new Promise(() => {});
}

/** Make a button switch a class of the page on and off, and return a function that does the same. */
function switchFor(name: string, isOnAtFirst: boolean): (isOn: boolean) => void {
  const show = (isOn: boolean) => {
    document.documentElement.classList.toggle(name, isOn);
    byId(name).ariaPressed = String(isOn);
  };
  const set = (isOn: boolean) => {
    show(isOn);
    remember(name, isOn);
  };
  byId(name).onclick = () => set(byId(name).ariaPressed !== "true");
  show(recall(name, isOnAtFirst));
  return set;
}

function showLoading(engine: Engine): void {
  engine.on("progress", ({ share, label }) => {
    withdraw("failure");
    byId("loading").hidden = false;
    byId<HTMLProgressElement>("progress").value = share;
    byId("progress-label").textContent = label;
  });
  engine.on("ready", () => {
    byId("loading").hidden = true;
  });
  engine.on("failed", ({ reason }) => {
    byId("loading").hidden = true;
    const restart = button("Restart minidb", () => engine.start(true));
    announce("failure", "minidb has stopped. What was committed is still saved. ", restart, h("pre", {}, reason));
  });
}

function showSaving(storage: Storage): void {
  storage.onChange = () => {
    byId("saved").textContent = storage.problem ? "Not saved" : storage.isSaving ? "Saving…" : "Saved in this browser";
    if (storage.problem) announce("storage", storage.problem);
  };
  storage.onChange();
  window.onbeforeunload = (event) => storage.isSaving && event.preventDefault();
}

async function main(): Promise<void> {
  switchFor("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  switchFor("large-text", false);
  const showTwoSessions = switchFor("two-sessions", false);
  await isolate().catch(() => {}); // the page also works without, and says so
  if (!crossOriginIsolated) announce("memory", NO_SHARED_MEMORY);

  const storage = new Storage();
  await storage.open();
  const engine = new Engine(storage);
  showSaving(storage);
  showLoading(engine);

  const panes = { A: new SessionPane("A", engine, FIRST_QUERY), B: new SessionPane("B", engine, "") };
  const pictures = new Pictures(engine, (session, sql) => panes[session].run(sql));
  for (const pane of Object.values(panes)) {
    byId("sessions").append(pane.element);
    pane.onRun = (sql) => {
      ["error", "script"].forEach(withdraw);
      pictures.follow(pane.name, sql);
    };
  }
  pictures.onTables = (tables) => {
    listTables(tables, (sql) => panes.A.run(sql));
    for (const pane of Object.values(panes)) pane.editor.knowTables(tables);
  };
  // A session that waits must be able to see the one that it waits for.
  engine.on("state", ({ sessions }) => sessions.A.activity === "waiting" && showTwoSessions(true));
  setUpSharing(engine, panes.A);

  const guide = new Guide(engine, panes, (view, hasTwoSessions) => {
    showTwoSessions(hasTwoSessions);
    pictures.open(view);
  });

  const startAfresh = (wantsSample: boolean) => {
    if (!confirm("This deletes all your tables in the playground.")) return;
    guide.close();
    for (const pane of Object.values(panes)) pane.clear();
    storage.erase();
    engine.start(wantsSample);
  };
  byId("reset").onclick = () => startAfresh(true);
  byId("empty").onclick = () => startAfresh(false);
  byId("menu").onclick = () => byId("menu").hidePopover();
  byId("about").onclick = () => byId<HTMLDialogElement>("about-dialog").showModal();
  engine.start(true);
  addEventListener("hashchange", () => guide.followLink());
  await guide.followLink();
}

window.onunhandledrejection = ({ reason }) =>
  announce("error", reason instanceof Error ? reason.message : String(reason));
void main();
