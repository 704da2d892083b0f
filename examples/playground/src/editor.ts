/** The SQL editor: CodeMirror, with completion from the catalog, a history of scripts, and underlined errors. */

import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeCompletion,
  completeFromList,
  ifNotIn,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { PostgreSQL, type SQLNamespace, sql } from "@codemirror/lang-sql";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { Table } from "./protocol";
import { recall, remember } from "./storage";

const HISTORY_LENGTH = 50;
const LONGEST_KEPT = 50_000;

export class Editor {
  readonly view: EditorView;
  /** The scripts that have been run or replaced, with the newest first. */
  history: string[];
  private language = new Compartment();
  private lastRun: { document: Text; from: number; sql: string } | null = null;

  constructor(
    private name: string,
    firstText: string,
    run: () => void,
    private isSaved: boolean,
  ) {
    this.history = recall(`history ${name}`, []);
    const binding = (key: string, action: () => void) => ({
      key,
      run: () => {
        action();
        return true;
      },
    });
    const keys = [
      binding("Mod-Enter", run),
      binding("Ctrl-Enter", run),
      binding("Alt-ArrowUp", () => this.moveInHistory(1)),
      binding("Alt-ArrowDown", () => this.moveInHistory(-1)),
      { key: "Tab", run: acceptCompletion }, // if nothing is offered, Tab leaves the editor as usual
    ];
    this.view = new EditorView({
      doc: recall(`text ${name}`, firstText),
      extensions: [
        keymap.of([...keys, ...defaultKeymap, ...historyKeymap]),
        this.language.of(sql({ dialect: PostgreSQL })),
        [history(), lineNumbers(), autocompletion({ icons: false }), closeBrackets(), bracketMatching()],
        syntaxHighlighting(classHighlighter),
        placeholder("Type SQL here, or \\? for the backslash commands"),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": `SQL for session ${name}` }),
        EditorView.updateListener.of(({ docChanged }) => docChanged && this.save("text", this.text)),
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Replace the text. The old one goes into the history, so that no typing is lost. */
  show(text: string): void {
    this.addToHistory(this.text);
    this.replace(text);
  }

  /** Return the selection, or else the whole text. */
  takeScript(): string {
    const { doc, selection } = this.view.state;
    const { from, to } = selection.main.empty ? { from: 0, to: doc.length } : selection.main;
    this.lastRun = { document: doc, from, sql: doc.sliceString(from, to) };
    this.addToHistory(this.lastRun.sql);
    closeCompletion(this.view);
    this.view.dispatch(setDiagnostics(this.view.state, []));
    return this.lastRun.sql;
  }

  /** Underline a part of the script that was last taken, unless the text has been edited since. */
  underline(span: [number, number], message: string): void {
    if (this.lastRun?.document !== this.view.state.doc) return;
    const { from, sql } = this.lastRun;
    const characters = [...sql.trimEnd()]; // Python counts code points, and JavaScript counts some of them twice
    const offset = (count: number) => from + characters.slice(0, count).join("").length;
    const start = offset(Math.min(span[0], characters.length - 1));
    const diagnostic = { from: start, to: offset(span[1]), severity: "error" as const, message };
    this.view.dispatch(setDiagnostics(this.view.state, [diagnostic]), { effects: EditorView.scrollIntoView(start) });
  }

  /** Complete the names of these tables and their columns. */
  knowTables(tables: Table[]): void {
    const schema: Record<string, Record<string, SQLNamespace>> = Object.create(null);
    const escaped = (name: string) => name.replaceAll(".", "\\.");
    for (const table of tables) {
      const columns = table.columns.map(({ name }) => name);
      schema[escaped(table.schema)] = { ...schema[escaped(table.schema)], [escaped(table.name)]: columns };
    }
    // CodeMirror offers a column only after its table and a dot. Plain names are also offered alone.
    const names = new Set(tables.flatMap(({ columns }) => columns.map(({ name }) => name)));
    const bare = [...names].filter((name) => /^[a-z_]\w*$/.test(name)).map((label) => ({ label, boost: 1 }));
    const support = sql({ dialect: PostgreSQL, schema, defaultSchema: "public", upperCaseKeywords: true });
    const columns = PostgreSQL.language.data.of({
      autocomplete: ifNotIn(["String", "LineComment", "BlockComment", "CompositeIdentifier"], completeFromList(bare)),
    });
    this.view.dispatch({ effects: this.language.reconfigure([support, columns]) });
  }

  private replace(text: string): void {
    const changes = { from: 0, to: this.view.state.doc.length, insert: text };
    this.view.dispatch({ changes, selection: { anchor: 0 }, scrollIntoView: true });
    this.view.dispatch(setDiagnostics(this.view.state, []));
  }

  private addToHistory(text: string): void {
    if (!text.trim() || text.length > LONGEST_KEPT) return;
    this.history = [text, ...this.history.filter((old) => old !== text)].slice(0, HISTORY_LENGTH);
    this.save("history", this.history);
  }

  private save(subject: string, value: unknown): void {
    if (this.isSaved) remember(`${subject} ${this.name}`, value);
  }

  private moveInHistory(steps: number): void {
    if (!this.history.includes(this.text)) this.addToHistory(this.text);
    const text = this.history[this.history.indexOf(this.text) + steps];
    if (text !== undefined) this.replace(text);
  }
}
