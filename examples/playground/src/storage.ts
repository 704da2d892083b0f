/**
 * The database's files, kept in the browser's IndexedDB as the pieces that engine/saving.py sends.
 *
 * Two tabs must not write one log. So only the tab that holds a Web Lock saves, and any other works on a copy.
 */

import { type IDBPDatabase, openDB } from "idb";

export interface Piece {
  file: string;
  position: number;
  data: Uint8Array<ArrayBuffer>;
}

/** One host may have several playgrounds, each in its own folder. */
export const STORAGE_NAME = `minidb ${new URL(".", location.href).pathname}`;
const PIECES = "pieces";
const LOCK_PATIENCE = 1500; // after a reload, the old page may take a moment to release the lock

export class Storage {
  /** Why nothing is being saved, if that is so. */
  problem: string | null = null;
  /** Whether another tab does the saving. */
  isCopy = false;
  onChange = () => {};
  private database: IDBPDatabase | null = null;
  private pieces: Piece[] = [];
  private unsaved: Piece[] = [];
  private writing: Promise<void> | null = null;

  async open(): Promise<void> {
    this.isCopy = isSecureContext && !(await takeLock());
    if (!isSecureContext) this.problem = "This page was not loaded over HTTPS, so it cannot save your work.";
    if (this.isCopy) this.problem = "The playground is open in another tab. This tab has a copy, and does not save it.";
    try {
      const upgrade = (database: IDBPDatabase) => database.createObjectStore(PIECES, { keyPath: ["file", "position"] });
      this.database = await openDB(STORAGE_NAME, 1, { upgrade });
      this.pieces = await this.database.getAll(PIECES);
    } catch {
      this.problem = "This browser does not let the page save your work.";
    }
  }

  get isSaving(): boolean {
    return this.writing !== null;
  }

  files(): Map<string, Blob> {
    const names = new Set(this.pieces.filter(({ data }) => data.length).map(({ file }) => file));
    const contents = (name: string) => this.pieces.filter(({ file }) => file === name).map(({ data }) => data);
    return new Map([...names].map((name) => [name, new Blob(contents(name))]));
  }

  save(pieces: Piece[]): void {
    for (const piece of pieces) {
      if (piece.position === 0) this.pieces = this.pieces.filter(({ file }) => file !== piece.file);
      this.pieces.push(piece);
    }
    if (this.database && !this.problem && pieces.length) {
      this.unsaved.push(...pieces);
      this.writing ??= this.write(this.database);
      this.onChange();
    }
  }

  erase(): void {
    this.save([...this.files().keys()].map((file) => ({ file, position: 0, data: new Uint8Array() })));
  }

  /** Each round is one transaction of IndexedDB, so the stored checkpoint and log always belong together. */
  private async write(database: IDBPDatabase): Promise<void> {
    await Promise.resolve(); // let the caller note that writing has begun
    try {
      while (this.unsaved.length) {
        const { store, done } = database.transaction(PIECES, "readwrite");
        const requests: Promise<unknown>[] = [done];
        for (const piece of this.unsaved.splice(0)) {
          const wholeFile = IDBKeyRange.bound([piece.file, 0], [piece.file, Infinity]);
          if (piece.position === 0) requests.push(store.delete(wholeFile));
          requests.push(store.put(piece));
        }
        await Promise.all(requests);
      }
    } catch (error) {
      this.problem = `The browser has stopped saving your work (${error}). Download a dump to keep it.`;
    }
    this.writing = null;
    this.onChange();
  }
}

/** Return whether the lock could be had. It is then held until the tab closes. */
function takeLock(): Promise<boolean> {
  return new Promise((resolve) => {
    const holdForEver = () => new Promise(() => resolve(true));
    const signal = AbortSignal.timeout(LOCK_PATIENCE);
    navigator.locks.request(STORAGE_NAME, { signal }, holdForEver).catch(() => resolve(false));
  });
}

/** Small things, such as the editor's text. If the browser refuses to keep them, the page works without. */
export function recall<T>(key: string, otherwise: T): T {
  try {
    return JSON.parse(localStorage.getItem(`${STORAGE_NAME} ${key}`) ?? "null") ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(key: string, value: unknown): void {
  try {
    localStorage.setItem(`${STORAGE_NAME} ${key}`, JSON.stringify(value));
  } catch {
    // The storage is full, or turned off.
  }
}
