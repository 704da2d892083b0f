/** One session's pane: its state, its editor, and the transcript of what it has run. */

import { button, h } from "./dom";
import { Editor } from "./editor";
import type { Engine } from "./engine";
import { offerDownload } from "./files";
import type { Output, SessionName, SessionState } from "./protocol";
import { resultView } from "./result";

const MOST_ENTRIES = 100;
const STOP_PATIENCE = 3000;

export class SessionPane {
  readonly element: HTMLElement;
  readonly editor: Editor;
  onRun = (_sql: string) => {};
  private transcript = h("div.transcript", { role: "log", tabIndex: 0 });
  private badge = h("span.badge", { role: "status" });
  private pid = h("span.pid", { title: "The number by which errors and pg_locks know this session" });
  private runButton = h("button.primary", { title: "Ctrl+Enter", onclick: () => this.run() }, "Run");
  private stopButton = button("Stop", () => this.stop());
  private restartButton = button("Restart minidb", () => this.engine.start());
  private patience = 0;
  private isScrollDue = false;

  constructor(
    readonly name: SessionName,
    private engine: Engine,
    firstText: string,
  ) {
    this.editor = new Editor(name, firstText, () => this.run(), !engine.storage.isCopy);
    this.transcript.ariaLabel = `Output of session ${name}`;
    const title = h("h2", {}, "Session ", h(`b.session-${name}`, {}, name));
    const actions = h("span.actions", {}, this.historyMenu(), this.restartButton, this.stopButton, this.runButton);
    const bar = h("div.bar", {}, title, this.pid, h("span.state", {}, this.badge), actions);
    this.element = h("section.session.card", { id: `session-${name}` }, bar, this.editor.view.dom, this.transcript);
    engine.on("state", ({ sessions }) => this.showState(sessions[name]));
    engine.on("output", ({ session, output }) => session === name && this.print(output));
    new ResizeObserver(() => this.scrollSoon()).observe(this.transcript);
  }

  /** Run the editor's text, or a script that is given. */
  async run(sql?: string): Promise<void> {
    if (this.engine.sessions[this.name].activity !== "idle") return;
    if (sql !== undefined) this.editor.show(sql);
    const script = this.editor.takeScript();
    this.onRun(script);
    await this.engine.run(this.name, script);
  }

  get hasJustFailed(): boolean {
    return this.transcript.querySelector(".entry:last-child > .error") !== null;
  }

  clear(): void {
    this.transcript.replaceChildren();
  }

  /** A statement stops at its next check. An endless loop in a student's code has none, and needs a restart. */
  private stop(): void {
    this.engine.stop(this.name);
    this.patience ||= setTimeout(() => {
      this.restartButton.hidden = !this.engine.isRunning;
    }, STOP_PATIENCE);
  }

  private historyMenu(): HTMLElement {
    const menu = h("select.history", { ariaLabel: "History", title: "Alt+Up and Alt+Down in the editor" });
    const fill = () => {
      const options = this.editor.history.map((sql) => new Option(sql.replace(/\s+/g, " ").slice(0, 70), sql));
      menu.replaceChildren(new Option("History", ""), ...options);
    };
    menu.onfocus = menu.onpointerdown = fill;
    menu.onchange = () => menu.value && this.editor.show(menu.value);
    menu.onblur = fill;
    fill();
    return menu;
  }

  private showState({ activity, transaction, isolation, pid }: SessionState): void {
    const open = isolation === "read committed" ? "in a transaction" : `${isolation} transaction`;
    const resting = { I: "", T: open, E: "transaction failed" }[transaction];
    const text = { idle: resting, running: "running", waiting: "waiting for a lock" }[activity];
    if (this.badge.textContent !== text) this.badge.textContent = this.badge.title = text;
    this.badge.className = `badge ${activity} transaction-${transaction}`;
    this.pid.textContent = pid ? `pid ${pid}` : "";
    this.element.dataset.activity = activity;
    // A disabled button would lose the keyboard's focus.
    this.runButton.ariaDisabled = String(activity !== "idle");
    this.stopButton.disabled = activity === "idle";
    if (activity === "idle") {
      clearTimeout(this.patience);
      this.patience = 0;
      this.restartButton.hidden = true;
    }
  }

  private print(output: Output): void {
    if (output.kind === "statement" || !this.transcript.lastElementChild) this.transcript.append(h("div.entry"));
    if (this.transcript.childElementCount > MOST_ENTRIES) this.transcript.firstElementChild?.remove();
    this.transcript.lastElementChild?.append(this.render(output));
    if (output.kind === "error" && output.span) this.editor.underline(output.span, output.text);
    this.scrollSoon();
  }

  private render(output: Output): HTMLElement {
    switch (output.kind) {
      case "statement":
        return h("div.statement", { title: output.sql }, output.sql);
      case "result":
        return resultView(this.engine, this.name, output);
      case "tag":
        return h("div.tag", {}, h("b", {}, output.text), ` ${Math.ceil(output.milliseconds).toLocaleString("en")} ms`);
      case "error":
        return h("div.error", {}, h("b", {}, output.text), ...output.notes.map((text) => h("div", {}, text)));
      case "file": {
        const { name } = output;
        return button(`Download ${name}`, async () => offerDownload(name, await this.engine.ask("download", { name })));
      }
      default:
        return h(`div.${output.kind}`, {}, output.text);
    }
  }

  /** Show the latest entry from its top. A long script prints faster than the screen is drawn. */
  private scrollSoon(): void {
    if (this.isScrollDue) return;
    this.isScrollDue = true;
    requestAnimationFrame(() => {
      this.isScrollDue = false;
      const latest = this.transcript.lastElementChild;
      if (latest instanceof HTMLElement) this.transcript.scrollTop = latest.offsetTop;
    });
  }
}
