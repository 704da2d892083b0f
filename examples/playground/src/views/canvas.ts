/** Boxes and the lines between them. The boxes are HTML, so the browser measures their text. The lines are SVG. */

import { hierarchy, tree } from "d3-hierarchy";
import { h, svg } from "../dom";

export interface Point {
  x: number;
  y: number;
}

const SMALLEST_SCALE = 0.7;
const LARGEST_SCALE = 1.3;

export class Canvas {
  private lines = svg("svg", { "aria-hidden": "true" });
  private sheet = h("div.sheet", {}, this.lines);
  private frame = h("div.canvas", {}, this.sheet);

  constructor(private stage: HTMLElement) {
    stage.append(this.frame);
  }

  /** Put a box on the canvas. From then on it has its `offsetWidth` and `offsetHeight`. */
  add(box: HTMLElement): HTMLElement {
    this.sheet.append(box);
    return box;
  }

  place(box: HTMLElement, left: number, top: number): void {
    box.style.left = `${left}px`;
    box.style.top = `${top}px`;
  }

  /** Draw a path, with an arrowhead if `end` has its last two points. */
  line(path: string, className = "", end?: [Point, Point]): void {
    this.lines.append(svg("path", { d: path, class: `link ${className}` }));
    if (!end) return;
    const [from, to] = end;
    const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
    const transform = `translate(${to.x} ${to.y}) rotate(${degrees})`;
    this.lines.append(svg("path", { d: "M0 0L-9 -4.5V4.5Z", class: `arrowhead ${className}`, transform }));
  }

  arrow(from: Point, to: Point, className = ""): void {
    this.line(`M${from.x} ${from.y}L${to.x} ${to.y}`, className, [from, to]);
  }

  /** Scale the drawing to the stage. If its text would get too small to read, the stage scrolls instead. */
  fit(): void {
    const boxes = [...this.sheet.children].filter((child) => child instanceof HTMLElement);
    const width = Math.max(...boxes.map((box) => box.offsetLeft + box.offsetWidth));
    const height = Math.max(...boxes.map((box) => box.offsetTop + box.offsetHeight));
    const margin = 2.5 * Number.parseFloat(getComputedStyle(this.stage).paddingLeft);
    const others = [...this.stage.children].reduce((sum, child) => sum + child.clientHeight, 0);
    const room = Math.min(
      (this.stage.clientWidth - margin) / width,
      (this.stage.clientHeight - others - margin) / height,
    );
    const scale = Math.max(SMALLEST_SCALE, Math.min(room, LARGEST_SCALE));
    this.sheet.style.transform = `scale(${scale})`;
    this.frame.style.width = `${width * scale}px`;
    this.frame.style.height = `${height * scale}px`;
  }
}

/** Lay out a tree with its root at the top, and return each node's box. The caller draws the lines. */
export function layOutTree<T extends { children: T[] }>(
  canvas: Canvas,
  root: T,
  makeBox: (node: T) => HTMLElement,
  gap: Point,
): (node: T) => HTMLElement {
  const nodes = hierarchy(root, (node) => node.children);
  const boxes = new Map(nodes.descendants().map(({ data }) => [data, canvas.add(makeBox(data))]));
  const boxOf = (node: T) => boxes.get(node) as HTMLElement;
  const width = ({ data }: { data: T }) => boxOf(data).offsetWidth;
  const layout = tree<T>()
    .nodeSize([1, 1])
    .separation((one, other) => (width(one) + width(other)) / 2 + gap.x);
  const placed = layout(nodes).descendants();
  const left = Math.min(...placed.map((node) => node.x - width(node) / 2));

  let top = 0;
  for (let depth = 0; depth <= nodes.height; depth++) {
    const level = placed.filter((node) => node.depth === depth);
    const tallest = Math.max(...level.map(({ data }) => boxOf(data).offsetHeight));
    for (const node of level) canvas.place(boxOf(node.data), node.x - width(node) / 2 - left, top);
    top += tallest + gap.y;
  }
  return boxOf;
}

/** A point of a box. The shares run from 0 at the left or top, to 1 at the right or bottom. */
export function pointOf(box: HTMLElement, across: number, down: number): Point {
  return { x: box.offsetLeft + across * box.offsetWidth, y: box.offsetTop + down * box.offsetHeight };
}
