/** The end of the write-ahead log. It is the real one: after a reload, the database is recovered from it. */

import { button, h, note, row, table } from "../dom";
import type { Scene, View } from "./view";

export class LogView implements View {
  title = "Log";
  private checkpoint = button("Checkpoint", () => {});
  private crash = button("Crash and recover", () => {});
  controls = [this.checkpoint, this.crash];

  async draw({ engine, session, run }: Scene, stage: HTMLElement): Promise<void> {
    this.checkpoint.onclick = () => run("CHECKPOINT;");
    this.crash.onclick = () => run("\\crash");
    const { records } = await engine.ask("log", { session });
    if (!records.length) {
      return stage.replaceChildren(note("The log is empty. The checkpoint has all that is committed."));
    }
    const rows = records.map(({ position, xid, kind, contents }) =>
      row(`record-${kind.toLowerCase()}`, String(position), String(xid ?? ""), kind, contents),
    );
    stage.replaceChildren(
      note("A transaction writes its records when it commits. Recovery redoes those that have a COMMIT record."),
      h("div.box.listing.records", {}, table(["position", "xid", "record", "contents"], rows)),
    );
    stage.scrollTop = stage.scrollHeight;
  }
}
