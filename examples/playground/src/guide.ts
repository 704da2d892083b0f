/** The guide, which takes the user through one of the examples step by step. */

import { announce, button, byId, h } from "./dom";
import type { Engine } from "./engine";
import { EXAMPLES, type Example } from "./examples";
import { SESSION_NAMES, type SessionName } from "./protocol";
import type { SessionPane } from "./session";

export class Guide {
  private element = byId("guide");
  private title = h("h2");
  private explanation = h("p", { role: "status" });
  private nextButton = h("button.primary", { onclick: () => this.whileBusy(() => this.step()) }, "Next step");
  private restButton = button("Run the rest", () => this.whileBusy(() => this.runRest()));
  private example: Example | null = null;
  private stepsDone = 0;

  constructor(
    private engine: Engine,
    private panes: Record<SessionName, SessionPane>,
    private arrange: (view: string, hasTwoSessions: boolean) => void,
  ) {
    const close = button("×", () => this.close(), "Close the example");
    const actions = h("span.actions", {}, this.nextButton, this.restButton, close);
    this.element.append(h("div", {}, this.title, this.explanation), actions);
    byId("example-list").append(...EXAMPLES.map((example) => button(example.title, () => this.start(example))));
  }

  /** Start the example that the page's address names, if it names one. */
  async followLink(): Promise<void> {
    const example = EXAMPLES.find(({ fragment }) => fragment === location.hash);
    if (!example) return;
    history.replaceState(null, "", location.pathname + location.search); // a reload must not start it again
    await this.start(example);
  }

  /** Set the example up, and run its first step. */
  private start(example: Example): Promise<void> {
    return this.whileBusy(async () => {
      if (!(await this.endTransactions())) return;
      this.example = example;
      this.stepsDone = 0;
      this.arrange(
        example.view,
        example.steps.some(([session]) => session === "B"),
      );
      for (const pane of Object.values(this.panes)) pane.editor.show("");
      await this.engine.run("A", example.setUp);
      if (this.panes.A.hasJustFailed) return announce("error", "The example could not make its tables.");
      for (const pane of Object.values(this.panes)) pane.clear();
      this.element.hidden = false;
      await this.step();
      this.nextButton.focus();
    });
  }

  close(): void {
    this.example = null;
    this.element.hidden = true;
  }

  /** An example needs both sessions. A transaction that is not another example's is ended only with the user's leave. */
  private async endTransactions(): Promise<boolean> {
    const { engine } = this;
    const isIdle = (name: SessionName) => engine.sessions[name].activity === "idle";
    const inUse = SESSION_NAMES.filter((name) => !isIdle(name) || engine.sessions[name].transaction !== "I");
    const isOurs = this.example !== null && this.stepsDone < this.example.steps.length;
    if (inUse.length && !isOurs && !confirm("The example will roll back your open transactions.")) return false;
    for (const name of inUse) if (!isIdle(name)) engine.stop(name);
    await engine.until(() => SESSION_NAMES.every(isIdle));
    for (const name of inUse) await engine.run(name, "ROLLBACK;");
    return true;
  }

  /** Run the next step, and return whether there was one that could be run. */
  private async step(): Promise<boolean> {
    const step = this.example?.steps[this.stepsDone];
    if (!this.example || !step) return false;
    const { title, steps } = this.example;
    const [session, sql, explanation] = step;
    if (this.engine.sessions[session].activity !== "idle") {
      announce("error", `The next step is for session ${session}, which is still in a statement.`);
      return false;
    }
    await this.panes[session].run(sql);
    this.stepsDone++;
    this.title.replaceChildren(title, h("small", {}, `step ${this.stepsDone} of ${steps.length}`));
    this.explanation.textContent = explanation;
    this.nextButton.hidden = this.restButton.hidden = this.stepsDone === steps.length;
    return true;
  }

  private async runRest(): Promise<void> {
    if (await this.step()) await this.runRest();
  }

  /** Clicks are ignored until the work is done. */
  private async whileBusy(work: () => Promise<unknown>): Promise<void> {
    if (this.element.ariaBusy === "true") return;
    this.element.ariaBusy = "true";
    try {
      await work();
    } finally {
      this.element.ariaBusy = "false";
    }
  }
}
