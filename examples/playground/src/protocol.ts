/** The messages between the page and Python. The pictures' types mirror those in minidb/tools/inspection/. */

export const SESSION_NAMES = ["A", "B"] as const;
export type SessionName = (typeof SESSION_NAMES)[number];
export type Value = string | null;

// Requests, which engine/requests.py answers

type InSession<T = unknown> = { session: SessionName } & T;

export interface Methods {
  run(request: InSession<{ sql: string }>): null;
  rows(request: InSession<{ result: number; start: number }>): Value[][];
  spreadsheet(request: InSession<{ result: number }>): Base64;
  dump(request: object): Base64;
  upload(request: { name: string; base64: Base64 }): null;
  download(request: { name: string }): Base64;
  tables(request: InSession): { tables: Table[] };
  plan(request: InSession): Plan | null;
  heap(request: InSession<{ table: string; first_page: number; first_slot: number }>): Heap;
  tree(request: InSession<{ index: string; key: string[] }>): Tree;
  log(request: InSession): { records: LogRecord[] };
  locks(request: InSession): { now: Locks; deadlock: Deadlock | null };
}

export interface Request {
  id: number;
  method: keyof Methods | "too_large";
  arguments: object;
}

export type Base64 = string;

export interface Start {
  files: Map<string, Blob>;
  wantsSample: boolean;
  memory: SharedArrayBuffer | null;
}

// What the worker tells the page

export type Message =
  | { event: "progress"; share: number; label: string }
  | { event: "ready" }
  | { event: "failed"; reason: string }
  | { event: "answer"; value: unknown; error: string | null }
  | { event: "state"; sessions: Record<SessionName, SessionState> }
  | { event: "output"; session: SessionName; output: Output }
  | { event: "save"; pieces: { file: string; position: number; base64: Base64 }[] };

export interface SessionState {
  activity: "idle" | "running" | "waiting";
  transaction: "I" | "T" | "E";
  isolation: string;
  pid: number;
}

export type Output =
  | { kind: "statement"; sql: string }
  | { kind: "tag"; text: string; milliseconds: number }
  | { kind: "line" | "notice"; text: string }
  | { kind: "file"; name: string }
  | SqlError
  | Result;

export interface SqlError {
  kind: "error";
  text: string;
  notes: string[];
  /** The place in the script, counted in Unicode code points. */
  span: [number, number] | null;
}

export interface Result {
  kind: "result";
  result: number;
  columns: { name: string; type: string; is_number: boolean }[];
  row_count: number;
  rows: Value[][];
}

// Pictures

export interface Table {
  name: string;
  sql_name: string;
  schema: string;
  kind: string;
  columns: { name: string; type: string; not_null: boolean }[];
  primary_key: string[];
  indexes: { name: string; sql_name: string; columns: string[]; is_unique: boolean }[];
  foreign_keys: { name: string; columns: string[]; parent: string; parent_columns: string[] }[];
}

export interface Plan {
  root: PlanNode;
  executor: string;
  steps: { rule: string; root: PlanNode }[];
  idle_rules: string[];
}

export interface PlanNode {
  title: string;
  details: string[];
  estimated_rows: number | null;
  actual_rows: number | null;
  loops: number | null;
  is_changed: boolean;
  children: PlanNode[];
}

export interface Heap {
  columns: string[];
  page_count: number;
  pages: HeapPage[];
}

export interface HeapPage {
  number: number;
  capacity: number;
  version_count: number;
  versions: Version[];
  later: number;
  next_slot: number | null;
}

export interface Version {
  ctid: string;
  xmin: number | null;
  xmax: number | null;
  next: string | null;
  values: Value[];
  states: Record<SessionName, "visible" | "deleted" | "too new" | "rolled back" | "free">;
}

export interface Tree {
  is_whole: boolean;
  is_found: boolean;
  root: TreeNode | null;
  null_root: TreeNode | null;
}

export interface TreeNode {
  height: number;
  first: string;
  last: string;
  entry_count: number;
  child_count: number;
  children: TreeNode[];
  entries: { key: string; ctid: string; is_visible: boolean; is_sought: boolean; skipped: number }[];
  skipped: number;
  change: "" | "split" | "new" | "changed";
}

export interface LogRecord {
  position: number;
  xid: number | null;
  kind: string;
  contents: string;
}

export interface Locks {
  locks: { session: string; table: string | null; ctid: string | null; mode: string; is_granted: boolean }[];
  waits: { waiter: string; holder: string }[];
  more: number;
}

export interface Deadlock {
  victim: SessionName;
  locks: Locks;
}
