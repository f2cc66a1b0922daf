// The form's preconditions: a field for each, and always an empty one after them.

import type { Description } from "../src/protocol";
import { Field } from "./field";
import { group } from "./ranges";

export class Preconditions {
  private readonly fields: Field[] = [];
  private readonly group = group("Preconditions");
  readonly section = this.group.root;

  constructor(
    texts: string[],
    private readonly onChange: () => void,
  ) {
    for (const text of [...texts, ""]) {
      this.add(text);
    }
  }

  get all(): string[] {
    return this.fields.map(textOf).filter(Boolean);
  }

  show({ assume }: Description): void {
    for (const field of this.fields) {
      field.showError(assume.find(({ text }) => text === textOf(field))?.error);
    }
  }

  private add(text: string): void {
    const field = new Field(text, () => {
      if (this.fields.every(textOf)) {
        this.add("");
      }
      this.onChange();
    });
    field.input.ariaLabel = `Precondition ${this.fields.length + 1}`;
    field.input.placeholder = "A C expression that every test must satisfy";
    this.fields.push(field);
    this.group.body.append(field.root);
  }
}

function textOf(field: Field): string {
  return field.input.value.trim();
}
