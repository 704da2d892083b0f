/** A diagram of the tables. An arrow leads from each foreign key to the table that it refers to. */

import { graphlib, layout } from "@dagrejs/dagre";
import { h, note } from "../dom";
import type { Table } from "../protocol";
import { Canvas, type Point, pointOf } from "./canvas";
import { type Scene, tableLabel, type View } from "./view";

const MOST_COLUMNS = 10;
const LOOP = 15;

export class KeysView implements View {
  title = "Keys";
  controls = [];

  async draw({ tables }: Scene, stage: HTMLElement): Promise<void> {
    if (!tables.length) return stage.replaceChildren(note("Create some tables, and their keys are drawn here."));
    stage.replaceChildren(note("An arrow leads from a foreign key (FK) to the table that it refers to."));
    const canvas = new Canvas(stage);
    const graph = new graphlib.Graph({ multigraph: true }).setGraph({
      rankdir: "RL",
      nodesep: 26,
      ranksep: 44,
      marginy: LOOP,
    });
    const boxes = new Map(tables.map((table) => [table.sql_name, canvas.add(tableBox(table))]));
    for (const [name, box] of boxes) graph.setNode(name, { width: box.offsetWidth, height: box.offsetHeight });
    for (const { sql_name, foreign_keys } of tables) {
      const toOthers = foreign_keys.filter(({ parent }) => parent !== sql_name && boxes.has(parent));
      for (const { parent, name } of toOthers) graph.setEdge(sql_name, parent, {}, name);
    }
    layout(graph);

    for (const [name, box] of boxes) {
      const { x, y, width, height } = graph.node(name);
      canvas.place(box, x - width / 2, y - height / 2);
    }
    for (const edge of graph.edges()) {
      const points: Point[] = graph.edge(edge).points;
      canvas.line(`M${points.map(({ x, y }) => `${x} ${y}`).join("L")}`, "", points.slice(-2) as [Point, Point]);
    }
    for (const { sql_name, foreign_keys } of tables) {
      if (foreign_keys.some(({ parent }) => parent === sql_name)) drawLoop(canvas, boxes.get(sql_name) as HTMLElement);
    }
    canvas.fit();
  }
}

/** A table that refers to itself gets a loop round its top right corner. Dagre draws such an edge badly. */
function drawLoop(canvas: Canvas, box: HTMLElement): void {
  const { x, y } = pointOf(box, 1, 0);
  const above = { x: x - LOOP, y: y - LOOP };
  canvas.line(`M${x} ${y + LOOP}h${LOOP}V${above.y}H${above.x}V${y}`, "", [above, { x: above.x, y }]);
}

/** A wide table shows its first columns, and all that are in a key. */
function tableBox(table: Table): HTMLElement {
  const columns = table.columns.filter(({ name }, place) => place < MOST_COLUMNS || keyMarks(table, name).length);
  const rest = table.columns.length - columns.length;
  return h(
    "div.box.relation",
    {},
    h("div.title", {}, tableLabel(table)),
    ...columns.map(({ name }) => h("div.column", {}, h("span", {}, name), ...keyMarks(table, name))),
    rest > 0 && h("div.column", {}, `and ${rest} more`),
  );
}

export function keyMarks({ primary_key, foreign_keys }: Table, column: string): HTMLElement[] {
  const marks = primary_key.includes(column) ? [h("abbr.primary-key", { title: "primary key" }, "PK")] : [];
  const key = foreign_keys.find(({ columns }) => columns.includes(column));
  if (key) marks.push(h("abbr.foreign-key", { title: `${key.parent} (${key.parent_columns.join(", ")})` }, "FK"));
  return marks;
}
