/** What all pictures have in common. */

import { h } from "../dom";
import type { Engine } from "../engine";
import type { SessionName, Table } from "../protocol";

export interface Scene {
  engine: Engine;
  /** The session that ran last. Names mean what they mean to it. */
  session: SessionName;
  tables: Table[];
  /** Draw the picture again, because one of its controls has changed. */
  redraw(): void;
  /** Run a script in that session. */
  run(sql: string): void;
}

export interface View {
  title: string;
  /** They stay the same elements from one drawing to the next, and so keep the keyboard's focus. */
  controls: HTMLElement[];
  /** A script is about to run. The view may turn to what it is about. */
  follow?(sql: string): void;
  /** Fetch what is to be shown, and put it into `stage`. */
  draw(scene: Scene, stage: HTMLElement): Promise<void>;
}

export interface Choice {
  value: string;
  label: string;
  /** The names by which a script can be about it, the most telling one first. */
  names: string[];
}

/** A menu of tables or indexes, which turns to the one that the latest script is about. */
export class Chooser {
  readonly element: HTMLSelectElement;
  private script = "";

  constructor(label: string) {
    this.element = h("select", { ariaLabel: label });
  }

  follow(sql: string): void {
    this.script = sql;
  }

  /** Offer these choices, and return the chosen one's value. It is empty if there are none. */
  offer(choices: Choice[]): string {
    const words: string[] = this.script.toLowerCase().match(/[\p{L}\p{N}_$]+/gu) ?? [];
    const kept = choices.filter(({ value }) => value === this.element.value);
    const namedAt = (place: number) =>
      words.flatMap((word) => [...kept, ...choices].filter(({ names }) => names[place]?.toLowerCase() === word));
    const chosen = namedAt(0)[0] ?? namedAt(1)[0] ?? kept[0] ?? choices[0];
    this.script = "";
    this.element.replaceChildren(...choices.map(({ label, value }) => new Option(label, value)));
    this.element.value = chosen?.value ?? "";
    return this.element.value;
  }
}

export function tableLabel({ schema, name }: Table): string {
  return schema === "public" ? name : `${schema}.${name}`;
}
