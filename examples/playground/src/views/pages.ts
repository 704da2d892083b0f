/** A table's heap pages. Each row version is coloured by which of the two sessions can see it. */

import { button, counted, h, legend, note, row, shown, table } from "../dom";
import { type Heap, type HeapPage, SESSION_NAMES, type Version } from "../protocol";
import { Chooser, type Scene, tableLabel, type View } from "./view";

const COLOURS = {
  "seen-AB": "both sessions see it",
  "seen-A": "only A",
  "seen-B": "only B",
  "seen-": "neither",
};

export class PagesView implements View {
  title = "Pages";
  private chooser = new Chooser("Table");
  private firstPage = h("input", { type: "number", min: "0", value: "0" });
  private firstSlot = 1;
  controls = [this.chooser.element, h("label", {}, "from page ", this.firstPage)];
  private drawnTable = "";

  follow(sql: string): void {
    this.chooser.follow(sql);
    this.firstSlot = 1;
  }

  async draw({ engine, session, tables, redraw }: Scene, stage: HTMLElement): Promise<void> {
    const goTo = (page: number, slot: number) => {
      this.firstPage.valueAsNumber = Math.max(Math.round(page) || 0, 0);
      this.firstSlot = slot;
    };
    const name = this.chooser.offer(
      tables.map((each) => ({ value: each.sql_name, label: tableLabel(each), names: [each.name] })),
    );
    this.chooser.element.onchange = redraw;
    this.firstPage.onchange = () => {
      goTo(this.firstPage.valueAsNumber, 1);
      redraw();
    };
    if (name !== this.drawnTable) goTo(0, 1);
    this.drawnTable = name;
    if (!name) return stage.replaceChildren(note("Create a table, and its pages are drawn here."));

    const start = { first_page: this.firstPage.valueAsNumber, first_slot: this.firstSlot };
    const heap = await engine.ask("heap", { session, table: name, ...start });
    const last = heap.pages.at(-1);
    if (!last) return stage.replaceChildren(note("This table has no pages yet."));
    const showMore = () => {
      goTo(last.next_slot ? last.number : last.number + 1, last.next_slot ?? 1);
      stage.scrollTop = 0;
      redraw();
    };
    stage.replaceChildren(
      legend(COLOURS),
      h("div.pages", {}, ...heap.pages.map((page) => pageBox(page, heap))),
      note(
        `The table has ${counted(heap.page_count, "page")}. `,
        (last.later > 0 || last.number + 1 < heap.page_count) && button("Show the next versions", showMore),
      ),
    );
  }
}

function pageBox(page: HeapPage, heap: Heap): HTMLElement {
  const use = page.capacity ? `${page.version_count} of ${counted(page.capacity, "slot")} used` : "freed by VACUUM";
  const headings = ["ctid", "xmin", "xmax", ...heap.columns, ...SESSION_NAMES.map((name) => `to ${name}`)];
  const rows = page.versions.map((version) => versionRow(version, heap.columns));
  const title = h("div.title", {}, `Page ${page.number}`, h("span", {}, use));
  return h("div.box.page", {}, title, rows.length > 0 && table(headings, rows));
}

function versionRow({ ctid, xmin, xmax, next, values, states }: Version, columns: string[]): HTMLTableRowElement {
  const viewers = SESSION_NAMES.filter((name) => states[name] === "visible").join("");
  const cells = columns.map((_, place) => (place < values.length ? shown(values[place] ?? null) : ""));
  const ending = `${xmax ?? ""}${next ? ` → ${next}` : ""}`;
  return row(`seen-${viewers}`, ctid, String(xmin ?? ""), ending, ...cells, states.A, states.B);
}
