/** The tabs of pictures. The open one is drawn again whenever the sessions have come to rest. */

import { byId, h, note } from "./dom";
import type { Engine } from "./engine";
import type { SessionName, Table } from "./protocol";
import { TreeView } from "./views/btree";
import { KeysView } from "./views/keys";
import { LocksView } from "./views/locks";
import { LogView } from "./views/log";
import { PagesView } from "./views/pages";
import { PlanView } from "./views/plan";
import type { View } from "./views/view";

export class Pictures {
  onTables = (_tables: Table[]) => {};
  private views: View[] = [PlanView, PagesView, TreeView, LocksView, LogView, KeysView].map((Kind) => new Kind());
  private tabs = this.views.map(({ title }) => h("button", { role: "tab", onclick: () => this.open(title) }, title));
  private place = 0;
  private session: SessionName = "A";
  private tables: Table[] | null = null;
  private stage = byId("stage");
  private isDrawing = false;
  private isOutOfDate = false;

  constructor(
    private engine: Engine,
    private run: (session: SessionName, sql: string) => void,
  ) {
    byId("tabs").append(...this.tabs);
    byId("tabs").onkeydown = ({ key }) => {
      const steps = { ArrowLeft: this.views.length - 1, ArrowRight: 1 }[key];
      const tab = steps && this.tabs[(this.place + steps) % this.views.length];
      if (!tab) return;
      tab.click();
      tab.focus();
    };
    engine.on("state", () => !engine.isRunning && this.redraw());
    engine.on("ready", () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(this.stage, { box: "border-box" });
    this.open("Plan");
  }

  open(title: string): void {
    this.place = this.views.findIndex((view) => view.title === title);
    for (const [place, tab] of this.tabs.entries()) {
      tab.ariaSelected = String(place === this.place);
      tab.tabIndex = place === this.place ? 0 : -1;
    }
    this.stage.ariaLabel = title;
    this.stage.replaceChildren();
    byId("controls").replaceChildren(...(this.views[this.place]?.controls ?? []));
    void this.redraw();
  }

  follow(session: SessionName, sql: string): void {
    this.session = session;
    for (const view of this.views) view.follow?.(sql);
  }

  /** Only one drawing is made at a time. If another is asked for meanwhile, it comes afterwards. */
  private async redraw(): Promise<void> {
    this.isOutOfDate = true;
    if (this.isDrawing || !this.engine.isReady) return;
    this.isDrawing = true;
    this.stage.ariaBusy = "true";
    while (this.isOutOfDate) {
      this.isOutOfDate = false;
      await this.draw().catch((error: Error) => this.stage.replaceChildren(note(error.message)));
    }
    this.isDrawing = false;
    this.stage.ariaBusy = "false";
  }

  private async draw(): Promise<void> {
    const { engine, session } = this;
    const { tables } = await engine.ask("tables", { session });
    if (JSON.stringify(tables) !== JSON.stringify(this.tables)) this.onTables(tables);
    this.tables = tables;
    const scene = {
      engine,
      session,
      tables,
      redraw: () => this.redraw(),
      run: (sql: string) => this.run(session, sql),
    };
    await this.views[this.place]?.draw(scene, this.stage);
  }
}
