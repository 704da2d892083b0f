/**
 * Memory that the page shares with the worker.
 *
 * A worker gets messages only when it has nothing else to do. While Python runs a statement, or waits for a lock, the
 * page reaches it through this memory. It holds the latest request, and a Stop flag for each session.
 */

import { type Request, SESSION_NAMES, type SessionName } from "./protocol";

// The places of the numbers in the header.
const ID = 0;
const LENGTH = 1;
const STOP_FLAGS = 2;
const HEADER_BYTES = 16;
export const MAILBOX_BYTES = 2 ** 20;

export class Mailbox {
  private header: Int32Array;
  private body: Uint8Array;

  constructor(readonly memory: SharedArrayBuffer) {
    this.header = new Int32Array(memory, 0, HEADER_BYTES / 4);
    this.body = new Uint8Array(memory, HEADER_BYTES);
  }

  /** The page may put a request only after the last one has been answered. */
  put(request: Request): void {
    const bytes = new TextEncoder().encode(JSON.stringify(request));
    if (bytes.length > this.body.length) {
      this.put({ id: request.id, method: "too_large", arguments: {} });
      return;
    }
    this.body.set(bytes);
    Atomics.store(this.header, LENGTH, bytes.length);
    Atomics.store(this.header, ID, request.id);
    Atomics.notify(this.header, ID);
  }

  /** Sleep until there is a request after the one with this id, or the time is up. */
  take(lastId: number, milliseconds: number): Request | null {
    Atomics.wait(this.header, ID, lastId, milliseconds);
    if (Atomics.load(this.header, ID) === lastId) return null;
    return JSON.parse(new TextDecoder().decode(this.body.slice(0, Atomics.load(this.header, LENGTH))));
  }

  setStopping(session: SessionName, isStopping: boolean): void {
    Atomics.store(this.header, STOP_FLAGS + SESSION_NAMES.indexOf(session), Number(isStopping));
  }

  isStopping(session: SessionName): boolean {
    return Atomics.load(this.header, STOP_FLAGS + SESSION_NAMES.indexOf(session)) === 1;
  }
}
