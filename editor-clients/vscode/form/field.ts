// A text field with a message under it, and a list of suggestions.

import { element, newId } from "./dom";

export class Field {
  readonly input = element("input", { type: "text", id: newId(), spellcheck: false, autocomplete: "off" });
  private readonly opener = element("button", { type: "button", className: "opener", tabIndex: -1, hidden: true });
  private readonly list = element("ul", { id: newId(), role: "listbox", hidden: true });
  private readonly message = element("div", { id: newId(), className: "error", role: "alert", hidden: true });
  readonly root = element(
    "div",
    { className: "field" },
    element("div", { className: "box" }, this.input, this.opener, this.list),
    this.message,
  );
  private suggestions: string[] = [];
  private chosen = 0;

  constructor(value: string, onInput: (value: string) => void) {
    this.input.value = value;
    this.input.setAttribute("aria-describedby", this.message.id);
    this.input.addEventListener("input", () => {
      this.close();
      onInput(this.input.value);
    });
    this.input.addEventListener("blur", () => this.close());
    this.input.addEventListener("keydown", (event) => {
      if (!event.isComposing && this.press(event)) {
        event.preventDefault();
        event.stopPropagation();
      }
    });
    this.opener.title = "Suggestions (Ctrl+Space)";
    this.opener.onclick = () => (this.list.hidden ? this.open(0) : this.close());
    this.opener.onmousedown = this.list.onmousedown = (event) => event.preventDefault(); // the input keeps the focus
  }

  showError(error: string | null | undefined): void {
    if (this.message.textContent !== (error ?? "")) {
      this.message.textContent = error ?? "";
    }
    this.message.hidden = !error;
    this.input.ariaInvalid = String(Boolean(error));
  }

  suggest(suggestions: string[]): void {
    this.suggestions = suggestions;
    this.opener.hidden = suggestions.length === 0;
    this.input.role = this.opener.hidden ? null : "combobox";
    this.input.ariaExpanded = this.opener.hidden ? null : String(!this.list.hidden);
    this.input.setAttribute("aria-controls", this.list.id);
  }

  /** True if the key was for the suggestions. */
  private press({ key, ctrlKey, altKey }: KeyboardEvent): boolean {
    if (this.list.hidden) {
      const asks = !this.opener.hidden && ((ctrlKey && key === " ") || (altKey && key === "ArrowDown"));
      if (asks) {
        this.open(0);
      }
      return asks;
    }
    if (key === "ArrowDown" || key === "ArrowUp") {
      const count = this.suggestions.length;
      this.open((this.chosen + (key === "ArrowDown" ? 1 : count - 1)) % count);
    } else if (key === "Enter" || key === "Tab") {
      this.take(this.suggestions[this.chosen] ?? this.input.value);
    } else if (key === "Escape") {
      this.close();
    } else {
      return false;
    }
    return true;
  }

  private open(chosen: number): void {
    const options = this.suggestions.map((text, index) =>
      element(
        "li",
        { id: newId(), role: "option", ariaSelected: String(index === chosen), onclick: () => this.take(text) },
        text,
      ),
    );
    this.chosen = chosen;
    this.list.replaceChildren(...options);
    this.list.hidden = false;
    this.input.focus();
    this.input.ariaExpanded = "true";
    this.input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    options[chosen]?.scrollIntoView({ block: "nearest" });
  }

  private close(): void {
    this.list.hidden = true;
    this.input.ariaExpanded &&= "false";
    this.input.removeAttribute("aria-activedescendant");
  }

  private take(text: string): void {
    this.input.value = text;
    this.input.dispatchEvent(new Event("input"));
  }
}
