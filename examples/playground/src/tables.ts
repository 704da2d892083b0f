/** The list of tables beside the editor. */

import { button, byId, h, note } from "./dom";
import type { Table } from "./protocol";
import { keyMarks } from "./views/keys";
import { tableLabel } from "./views/view";

export function listTables(tables: Table[], run: (sql: string) => void): void {
  const list = byId("table-list");
  const opened = new Set([...list.querySelectorAll("details[open] > summary")].map((title) => title.textContent));
  const items = tables.map((table) => {
    const label = tableLabel(table);
    const columns = table.columns.map(({ name, type }) =>
      h("div.column", {}, h("span", {}, name), ...keyMarks(table, name), h("small", { title: type }, type)),
    );
    const showRows = button("Show rows", () => run(`SELECT * FROM ${table.sql_name};`));
    return h("details", { open: opened.has(label) }, h("summary", { title: label }, label), ...columns, showRows);
  });
  list.replaceChildren(...(items.length ? items : [note("There are no tables yet.")]));
}
