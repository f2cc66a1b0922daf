// The form's ranges: a row for each input, and the entries whose input is gone.

import type { Draft } from "../src/messages";
import type { Description, Input } from "../src/protocol";
import { arrange, element } from "./dom";
import { Field } from "./field";

class Row {
  readonly field: Field;
  readonly root: HTMLElement;
  private readonly type = element("span", { className: "type" });

  constructor({ path, depth }: Input, range: string, onInput: (range: string) => void) {
    this.field = new Field(range, onInput);
    const label = element("label", { className: "path", htmlFor: this.field.input.id }, path);
    const name = element("div", { className: "name" }, label, " ", this.type);
    name.style.setProperty("--depth", String(depth));
    this.root = element("div", { className: "row" }, name, this.field.root);
  }

  show({ type, limits, suggestions, error }: Input): void {
    this.type.textContent = type;
    this.field.input.placeholder = this.field.input.title = limits;
    this.field.suggest(suggestions);
    this.field.showError(error);
  }
}

export class Ranges {
  private readonly values: Map<string, string>;
  private readonly rows = new Map<string, Row>();
  private readonly groups = { parameter: group("Parameters"), global: group("Globals") };
  private readonly stale = group("No longer inputs");
  private stalePaths = new Set<string>();
  readonly sections = [this.groups.parameter.root, this.groups.global.root, this.stale.root];

  constructor(
    ranges: Draft["ranges"],
    private readonly onChange: () => void,
  ) {
    this.values = new Map(ranges);
  }

  get all(): Draft["ranges"] {
    return [...this.values];
  }

  /** A stale entry is left out, which keeps it in the ranges file. One that the user forgot is sent as empty. */
  get usable(): Draft["ranges"] {
    return this.all.filter(([path, range]) => !(range && this.stalePaths.has(path)));
  }

  show({ inputs, stale }: Description): void {
    for (const [origin, { root, body }] of Object.entries(this.groups)) {
      const rows = inputs.filter((input) => input.origin === origin).map((input) => this.rowFor(input).root);
      arrange(body, rows);
      root.hidden = rows.length === 0;
    }
    const kept = stale.filter(({ path }) => this.values.get(path));
    this.stalePaths = new Set(kept.map(({ path }) => path));
    this.stale.body.replaceChildren(...kept.map((entry) => this.staleRow(entry)));
    this.stale.root.hidden = kept.length === 0;
  }

  private rowFor(input: Input): Row {
    const { path } = input;
    const row = this.rows.get(path) ?? new Row(input, this.values.get(path) ?? "", (range) => this.set(path, range));
    this.rows.set(path, row);
    row.show(input);
    return row;
  }

  private staleRow({ path, range, reason, renamedTo }: Description["stale"][number]): HTMLElement {
    const moveTo = (successor?: string) => {
      if (successor) {
        this.rows.delete(successor); // it is made again, with the range in its field
        this.values.set(successor, range);
      }
      this.rows.delete(path);
      this.set(path, "");
    };
    const button = (text: string, ariaLabel: string, successor?: string) =>
      element("button", { type: "button", className: "link", ariaLabel, onclick: () => moveTo(successor) }, text);
    const free = renamedTo.filter((successor) => !this.values.get(successor));
    return element(
      "div",
      { className: "warning" },
      element("span", {}, element("span", { className: "path" }, `${path} = ${range}`), element("br"), reason),
      ...free.map((successor) => button(`Move to ${successor}`, `Move ${path} to ${successor}`, successor)),
      button("Forget", `Forget ${path}`),
    );
  }

  private set(path: string, range: string): void {
    this.values.set(path, range);
    this.onChange();
  }
}

export function group(title: string): { root: HTMLElement; body: HTMLElement } {
  const body = element("div");
  return { root: element("section", {}, element("h2", {}, title), body), body };
}
