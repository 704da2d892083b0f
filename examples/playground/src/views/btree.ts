/** An index's B+tree, as a textbook draws it. The nodes that the latest statement has split are marked. */

import { counted, h, legend, note } from "../dom";
import type { TreeNode } from "../protocol";
import { Canvas, layOutTree, pointOf } from "./canvas";
import { Chooser, type Scene, type View } from "./view";

const COLOURS = { split: "just split", new: "new", changed: "changed", hidden: "a version that cannot be seen" };
const IN_PART = "Only one path is opened. An index WITH (fanout = 4) is drawn whole, up to 200 entries.";

export class TreeView implements View {
  title = "B+tree";
  private chooser = new Chooser("Index");
  private key = h("input", { type: "search", placeholder: "Find a key", ariaLabel: "Find a key" });
  controls = [this.chooser.element, this.key];
  private drawnIndex = "";

  follow(sql: string): void {
    this.chooser.follow(sql);
  }

  async draw({ engine, session, tables, redraw }: Scene, stage: HTMLElement): Promise<void> {
    const choices = tables.flatMap((table) =>
      table.indexes.map(({ sql_name, name, columns }) => ({
        value: sql_name,
        label: `${name} (${columns.join(", ")})`,
        names: [name, table.name],
      })),
    );
    const index = this.chooser.offer(choices);
    this.chooser.element.onchange = this.key.onchange = redraw;
    if (index !== this.drawnIndex) this.key.value = "";
    this.drawnIndex = index;
    if (!index) return stage.replaceChildren(note("Create an index or a primary key, and its tree is drawn here."));

    const tree = await engine.ask("tree", { session, index, key: this.key.value ? [this.key.value] : [] });
    stage.replaceChildren(tree.is_whole ? legend(COLOURS) : note(IN_PART));
    if (this.key.value && !tree.is_found) stage.append(note("Every key in the tree is smaller than that one."));
    if (tree.root) drawTree(new Canvas(stage), tree.root);
    else stage.append(note("The tree is empty."));
    if (tree.null_root) {
      stage.append(note("The keys that hold a NULL have a tree of their own:"));
      drawTree(new Canvas(stage), tree.null_root);
    }
  }
}

function drawTree(canvas: Canvas, root: TreeNode): void {
  const boxOf = layOutTree(canvas, root, nodeBox, { x: 14, y: 44 });
  const connect = (parent: TreeNode) => {
    const box = boxOf(parent);
    const pointers = box.querySelectorAll<HTMLElement>(".pointer");
    for (const [place, child] of parent.children.entries()) {
      const pointer = pointers[place] as HTMLElement;
      const from = { x: box.offsetLeft + box.clientLeft + pointOf(pointer, 0.5, 0).x, y: pointOf(box, 0, 1).y };
      canvas.arrow(from, pointOf(boxOf(child), 0.5, 0));
      connect(child);
    }
  };
  connect(root);
  canvas.fit();
}

function nodeBox(node: TreeNode): HTMLElement {
  const cells = node.children.length ? innerCells(node) : node.entries.length ? leafCells(node) : closedCell(node);
  return h(`div.box.node.${node.change}.${node.height ? "inner" : "leaf"}`, { title: node.change }, ...cells);
}

/** An inner node has a pointer to each child, and between two pointers the smallest key of the second. */
function innerCells({ children }: TreeNode): HTMLElement[] {
  return children.flatMap((child, place) => [
    ...gap(child.skipped),
    ...(place ? [h("span.key", {}, child.first)] : []),
    h("span.pointer"),
  ]);
}

function leafCells({ entries }: TreeNode): HTMLElement[] {
  return entries.flatMap(({ key, ctid, is_visible, is_sought, skipped }) => [
    ...gap(skipped),
    h(`span.key.${is_visible ? "" : "hidden"}.${is_sought ? "sought" : ""}`, {}, key, h("small", {}, ctid)),
  ]);
}

function closedCell({ first, last, entry_count }: TreeNode): HTMLElement[] {
  return [h("span.key", {}, `${first} … ${last}`, h("small", {}, counted(entry_count, "entry", "entries")))];
}

function gap(skipped: number): HTMLElement[] {
  return skipped ? [h("span.key.gap", {}, "…", h("small", {}, `${skipped.toLocaleString("en")} more`))] : [];
}
