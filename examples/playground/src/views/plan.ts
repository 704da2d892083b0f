/** The latest statement's plan, from the binder's tree through each rewrite rule to the operators that ran. */

import { button, h, note } from "../dom";
import type { Plan, PlanNode } from "../protocol";
import { Canvas, layOutTree, pointOf } from "./canvas";
import type { Scene, View } from "./view";

const GAP = { x: 16, y: 20 };
const BAD_ESTIMATE = 10; // times too high or too low
const NO_WORKERS = "A browser has no parallel workers.";

export class PlanView implements View {
  title = "Plan";
  private menu = h("select", { ariaLabel: "Step of the planner" });
  private previous = button("‹", () => this.move(-1), "Previous step");
  private next = button("›", () => this.move(1), "Next step");
  controls = [this.previous, this.menu, this.next];
  private showsLast = true;

  follow(): void {
    this.showsLast = true;
  }

  async draw({ engine, session, redraw }: Scene, stage: HTMLElement): Promise<void> {
    const plan = await engine.ask("plan", { session });
    for (const control of this.controls) control.hidden = !plan;
    if (!plan) return stage.replaceChildren(note("Run a query, and its plan is drawn here."));

    const titles = [...plan.steps.map(({ rule }) => `After ${rule}`), "The operators that ran"];
    const place = this.showsLast ? plan.steps.length : Math.min(this.menu.selectedIndex, plan.steps.length);
    this.menu.replaceChildren(...titles.map((title, at) => new Option(`${at + 1} of ${titles.length}: ${title}`)));
    this.menu.selectedIndex = place;
    this.menu.onchange = () => {
      this.showsLast = this.menu.selectedIndex === plan.steps.length;
      redraw();
    };
    stage.replaceChildren(note(caption(plan, place)));
    drawTree(new Canvas(stage), plan.steps[place]?.root ?? plan.root);
  }

  private move(steps: number): void {
    this.menu.selectedIndex = Math.max(0, Math.min(this.menu.selectedIndex + steps, this.menu.length - 1));
    this.menu.dispatchEvent(new Event("change"));
  }
}

function caption(plan: Plan, place: number): string {
  if (place === plan.steps.length) return `Rows flow upwards. Executor: ${plan.executor}. ${NO_WORKERS}`;
  return place === 0 ? "The logical plan, just as the statement was written." : "This rule changed the marked nodes.";
}

function drawTree(canvas: Canvas, root: PlanNode): void {
  const boxOf = layOutTree(canvas, root, planBox, GAP);
  const connect = (parent: PlanNode) => {
    for (const child of parent.children) {
      const from = pointOf(boxOf(child), 0.5, 0);
      const to = pointOf(boxOf(parent), 0.5, 1);
      const across = parent.children.length > 1 ? `V${from.y - GAP.y / 2}H${to.x}` : "";
      canvas.line(`M${from.x} ${from.y}${across}V${to.y}`);
      connect(child);
    }
  };
  connect(root);
  canvas.fit();
}

function planBox(node: PlanNode): HTMLElement {
  const [name = "", subject] = node.title.split(/: (.*)/s); // as in "Filter: (a > 1)"
  const lines = subject ? [subject, ...node.details] : node.details;
  const details = lines.map((text) => h("div.detail", { title: text }, text));
  const title = h("div.title", { title: name }, name);
  return h(`div.box.operator.${node.is_changed ? "changed" : ""}`, {}, title, ...details, rowCounts(node));
}

/** The estimate is for one loop, and the actual rows are the total of all loops. */
function rowCounts({ estimated_rows, actual_rows, loops }: PlanNode): HTMLElement | null {
  if (actual_rows === null) return null;
  const number = (value: number) => h("b", {}, value.toLocaleString("en"));
  const ratio = Math.max(actual_rows / (loops || 1), 1) / Math.max(estimated_rows ?? 0, 1);
  const isBad = estimated_rows !== null && Boolean(loops) && Math.max(ratio, 1 / ratio) >= BAD_ESTIMATE;
  return h(
    `div.counts.${isBad ? "bad" : ""}`,
    { title: isBad ? "The estimate is far from the truth." : "" },
    estimated_rows !== null && h("span", {}, "estimated ", number(estimated_rows)),
    loops === 0 ? h("span", {}, "never ran") : h("span", {}, "actual ", number(actual_rows)),
    loops !== null && loops > 1 && h("span", {}, "in ", number(loops), " loops"),
  );
}
