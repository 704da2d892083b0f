/** Making elements. Every string becomes a text node, so no name or value from the database is ever read as HTML. */

export type Child = Node | string | false | null;
type Tags = HTMLElementTagNameMap;

/** `h("p.note", {}, "Hello")` makes a paragraph of the class "note". */
export function h<T extends keyof Tags>(
  tagAndClasses: T | `${T}.${string}`,
  properties: Partial<Omit<Tags[T], "innerHTML" | "outerHTML">> = {},
  ...children: Child[]
): Tags[T] {
  const [tag, ...classes] = tagAndClasses.split(".");
  const element = Object.assign(document.createElement(tag as T), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.filter((child) => child !== false && child !== null));
  return element;
}

export function svg(tag: string, attributes: Record<string, string | number>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** Find an element of index.html. */
export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function button(label: string, onclick: () => unknown, ariaLabel: string | null = null): HTMLButtonElement {
  return h("button", { type: "button", onclick, ariaLabel, title: ariaLabel ?? "" }, label);
}

export function table(headings: Child[], rows: HTMLTableRowElement[]): HTMLTableElement {
  const head = h("tr", {}, ...headings.map((heading) => h("th", { scope: "col" }, heading)));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, ...rows));
}

export function row(className: string, ...cells: Child[]): HTMLTableRowElement {
  return h("tr", { className }, ...cells.map((cell) => h("td", {}, cell)));
}

export function shown(value: string | null): Child {
  return value ?? h("span.null", {}, "NULL");
}

export function note(...children: Child[]): HTMLElement {
  return h("p.note", {}, ...children);
}

/** Explain some colours. Each key is the class that gives one. */
export function legend(meanings: Record<string, string>): HTMLElement {
  const items = Object.entries(meanings).map(([name, text]) => h("span", {}, h(`i.${name}`), text));
  return h("p.legend", {}, ...items);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** Show a message at the top of the page. It replaces an earlier one on the same subject. */
export function announce(subject: string, ...children: Child[]): void {
  withdraw(subject);
  const close = button("×", () => withdraw(subject), "Dismiss");
  byId("messages").append(h("div.message", { id: `message-${subject}` }, h("div", {}, ...children), close));
}

export function withdraw(subject: string): void {
  document.getElementById(`message-${subject}`)?.remove();
}
