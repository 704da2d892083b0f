/** The page's end of the worker. It sends one request at a time, and tells its listeners what Python says. */

import { fromBase64 } from "./files";
import { MAILBOX_BYTES, Mailbox } from "./mailbox";
import type { Message, Methods, Request, SessionName, SessionState } from "./protocol";
import type { Storage } from "./storage";

interface Call {
  request: Request;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

type Listener<E> = (message: Extract<Message, { event: E }>) => void;

const IDLE: SessionState = { activity: "idle", transaction: "I", isolation: "", pid: 0 };

export class Engine {
  sessions = { A: IDLE, B: IDLE };
  isReady = false;
  private worker: Worker | null = null;
  private mailbox: Mailbox | null = null;
  private calls: Call[] = [];
  private lastId = 0;
  private events = new EventTarget();

  constructor(readonly storage: Storage) {}

  /** Start Python on the saved files. If it is running already, this is a crash: all that was committed survives. */
  start(wantsSample = false): void {
    this.halt();
    this.lastId = 0;
    this.mailbox = crossOriginIsolated ? new Mailbox(new SharedArrayBuffer(MAILBOX_BYTES)) : null;
    this.worker = new Worker("python.js", { type: "module" });
    this.worker.onmessage = ({ data }) => this.receive(data);
    this.worker.onerror = (error) => this.receive({ event: "failed", reason: error.message ?? "It could not load." });
    this.worker.postMessage({ files: this.storage.files(), wantsSample, memory: this.mailbox?.memory ?? null });
    this.receive({ event: "progress", share: 0, label: "Downloading" });
  }

  on<E extends Message["event"]>(event: E, listener: Listener<E>): void {
    this.events.addEventListener(event, (sent) => listener((sent as CustomEvent).detail));
  }

  ask<M extends keyof Methods>(method: M, request: Parameters<Methods[M]>[0]): Promise<ReturnType<Methods[M]>> {
    return new Promise((resolve, reject) => {
      this.calls.push({ request: { id: ++this.lastId, method, arguments: request }, resolve, reject });
      if (this.calls.length === 1) this.sendNext();
    });
  }

  /** Run a script. This returns when each session has finished, or is waiting for a lock. */
  async run(session: SessionName, sql: string): Promise<void> {
    this.mailbox?.setStopping(session, false);
    await this.ask("run", { session, sql });
    await this.until(() => !this.isRunning);
  }

  /** Ask a session to cancel its statement. Without shared memory it would not hear, so Python is started again. */
  stop(session: SessionName): void {
    if (this.mailbox) this.mailbox.setStopping(session, true);
    else this.start();
  }

  get isRunning(): boolean {
    return Object.values(this.sessions).some(({ activity }) => activity === "running");
  }

  /** Wait until something is true of the sessions. */
  async until(condition: () => boolean): Promise<void> {
    while (!condition()) await new Promise((resolve) => this.events.addEventListener("state", resolve, { once: true }));
  }

  private halt(): void {
    if (this.worker) this.worker.onmessage = null;
    this.worker?.terminate();
    this.isReady = false;
    for (const call of this.calls.splice(0)) call.reject(new Error("minidb was stopped before it could answer."));
    this.receive({ event: "state", sessions: { A: IDLE, B: IDLE } });
  }

  private sendNext(): void {
    const call = this.calls[0];
    if (!call || !this.isReady) return;
    this.mailbox?.put(call.request);
    this.worker?.postMessage(call.request);
  }

  private receive(message: Message): void {
    switch (message.event) {
      case "ready":
        this.isReady = true;
        this.sendNext();
        break;
      case "answer": {
        const call = this.calls.shift();
        if (message.error === null) call?.resolve(message.value);
        else call?.reject(new Error(message.error));
        this.sendNext();
        break;
      }
      case "state":
        this.sessions = message.sessions;
        break;
      case "save":
        this.storage.save(message.pieces.map(({ base64, ...place }) => ({ ...place, data: fromBase64(base64) })));
        break;
      case "failed":
        this.halt();
    }
    this.events.dispatchEvent(new CustomEvent(message.event, { detail: message }));
  }
}
