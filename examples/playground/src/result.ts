/** The rows of a query, a page at a time. All the rows stay in Python, which sends each page when it is wanted. */

import { button, counted, h, shown, table } from "./dom";
import type { Engine } from "./engine";
import { offerDownload } from "./files";
import type { Result, SessionName, Value } from "./protocol";

export function resultView(engine: Engine, session: SessionName, found: Result): HTMLElement {
  const { result, columns, row_count } = found;
  const headings = columns.map(({ name, type, is_number }) =>
    h(`span.${is_number ? "number" : ""}`, { title: type }, name),
  );
  const cell = (value: Value, place: number) => h(`td.${columns[place]?.is_number ? "number" : ""}`, {}, shown(value));
  const grid = h("div.grid", { tabIndex: 0, role: "group", ariaLabel: "Rows" });
  const show = (rows: Value[][]) => {
    const lines = rows.map((values) => h("tr", {}, ...values.map(cell)));
    grid.replaceChildren(table(headings, lines));
    grid.scrollTop = 0;
  };
  show(found.rows);

  const download = async () => offerDownload("result.csv", await engine.ask("spreadsheet", { session, result }));
  const pageRows = found.rows.length;
  const turnTo = async (page: number) =>
    show(await engine.ask("rows", { session, result, start: (page - 1) * pageRows }));
  const footer = h(
    "div.footer",
    {},
    h("span", {}, counted(row_count, "row")),
    pageRows > 0 && row_count > pageRows && pager(Math.ceil(row_count / pageRows), turnTo),
    button("Download CSV", download),
  );
  return h("div.result", {}, grid, footer);
}

function pager(pageCount: number, turnTo: (page: number) => Promise<void>): HTMLElement {
  const input = h("input", { type: "number", value: "1", min: "1", max: String(pageCount), ariaLabel: "Page" });
  const go = (page: number) => {
    input.valueAsNumber = Math.max(1, Math.min(Math.round(page) || 1, pageCount));
    return turnTo(input.valueAsNumber);
  };
  input.onchange = () => go(input.valueAsNumber);
  return h(
    "span.pager",
    {},
    button("«", () => go(1), "First page"),
    button("‹", () => go(input.valueAsNumber - 1), "Previous page"),
    input,
    `of ${pageCount.toLocaleString("en")}`,
    button("›", () => go(input.valueAsNumber + 1), "Next page"),
    button("»", () => go(pageCount), "Last page"),
  );
}
