/** Who holds which locks. If a session waits, the wait-for graph is drawn too, and in it a deadlock is a cycle. */

import { counted, h, note, row, table } from "../dom";
import { type Locks, SESSION_NAMES } from "../protocol";
import { Canvas, type Point, pointOf } from "./canvas";
import type { Scene, View } from "./view";

type Lock = Locks["locks"][number];

const LINE_ROOM = 95; // between a session and the lock that it waits for
const HEIGHT = 150;

export class LocksView implements View {
  title = "Locks";
  controls = [];

  async draw({ engine, session }: Scene, stage: HTMLElement): Promise<void> {
    const { now, deadlock } = await engine.ask("locks", { session });
    stage.replaceChildren();
    if (deadlock) {
      const text = `Deadlock: each session waited for the other. Session ${deadlock.victim} closed the cycle, so it failed.`;
      stage.append(h("p.note.deadlock", {}, text));
      return drawWaits(new Canvas(stage), deadlock.locks, "cycle");
    }
    if (now.waits.length) drawWaits(new Canvas(stage), now, "");
    if (!now.locks.length) return stage.append(note("Nobody holds a lock now. Try BEGIN, and then an UPDATE."));
    const rows = now.locks.map((lock) =>
      row(
        `seen-${lock.session}`,
        lock.session,
        subject(lock),
        lock.mode,
        lock.is_granted ? "held" : h("b", {}, "waiting"),
      ),
    );
    stage.append(h("div.box.listing", {}, table(["session", "lock on", "mode", "state"], rows)));
    if (now.more) stage.append(note(`There are ${counted(now.more, "more row lock")}.`));
  }
}

function subject({ table, ctid }: Lock): string {
  if (table === null) return "a unique key or a definition";
  return ctid === null ? `table ${table}` : `row ${ctid} of ${table}`;
}

/** A is on the left and B on the right. What A waits for lies between them at the top, and B's at the bottom. */
function drawWaits(canvas: Canvas, { locks }: Locks, className: string): void {
  const wanted = locks.filter((lock) => !lock.is_granted);
  const boxes = wanted.map((lock) => canvas.add(h("div.box.wanted", {}, subject(lock))));
  const [a, b] = SESSION_NAMES.map((name) => canvas.add(h(`div.circle.session-${name}`, {}, name)));
  if (!a || !b) return;
  const between = Math.max(...boxes.map((box) => box.offsetWidth)) + 2 * LINE_ROOM;
  const middle = wanted.length > 1 ? HEIGHT / 2 : a.offsetHeight / 2;
  canvas.place(a, 0, middle - a.offsetHeight / 2);
  canvas.place(b, a.offsetWidth + between, middle - b.offsetHeight / 2);

  const edge = (from: Point, to: Point, text: string) => {
    canvas.arrow(from, to, className);
    const label = canvas.add(h("span.edge-label", {}, text));
    canvas.place(label, (from.x + to.x - label.offsetWidth) / 2, (from.y + to.y - label.offsetHeight) / 2);
  };
  for (const [place, box] of boxes.entries()) {
    const isOfA = wanted[place]?.session === "A";
    const shift = wanted.length === 1 ? 0 : isOfA ? -1 : 1;
    const top = middle - box.offsetHeight / 2 + (shift * (HEIGHT - box.offsetHeight)) / 2;
    canvas.place(box, a.offsetWidth + (between - box.offsetWidth) / 2, top);
    const [waiter, holder, near, far] = isOfA ? [a, b, 0, 1] : [b, a, 1, 0];
    edge(pointOf(waiter, far, 0.5 + shift / 5), pointOf(box, near, 0.5), "waits for");
    edge(pointOf(box, far, 0.5), pointOf(holder, near, 0.5 + shift / 5), "held by");
  }
  canvas.fit();
}
