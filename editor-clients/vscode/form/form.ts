// The range form. The server checks what is typed; nothing here knows C.

import type { Draft, SavedForm, Switches } from "../src/messages";
import type { Description, Target } from "../src/protocol";
import { element } from "./dom";
import { call, editor } from "./host";
import { Preconditions } from "./preconditions";
import { Ranges } from "./ranges";

const PAUSE = 200; // milliseconds without a key before checking, so that a half-typed range is not marked

const target: Target = JSON.parse(decodeURIComponent(document.body.dataset.target ?? ""));
const signature = element("p", { className: "signature" });
const failure = element("div", { className: "error failure", role: "alert", hidden: true });

class Form {
  private readonly ranges: Ranges;
  private readonly preconditions: Preconditions;
  private readonly switches: Switches;
  private readonly submit = element("button", { className: "primary", title: "Enter" }, "Generate");
  private timer = 0;
  private edits = 0;

  constructor({ draft, switches }: SavedForm, rangesUri: string) {
    this.ranges = new Ranges(draft.ranges, () => this.changed());
    this.preconditions = new Preconditions(draft.assume, () => this.changed());
    this.switches = switches;
    const button = (className: string, text: string, name: "close" | "openRanges") =>
      element("button", { type: "button", className, onclick: () => call(name).catch(showFailure) }, text);
    const output = element(
      "section",
      {},
      element("h2", {}, "Output"),
      this.checkbox("inline", `Insert the tests into ${nameOf(target.uri)} itself`),
      this.checkbox("skeleton", "Write skeletons, with no assertions"),
      this.checkbox("remember", `Remember these ranges in ${nameOf(rangesUri)}`),
    );
    const buttons = element(
      "div",
      { className: "buttons" },
      this.submit,
      button("secondary", "Cancel", "close"),
      button("link", "Open the ranges file", "openRanges"),
    );
    const form = element("form", {}, ...this.ranges.sections, this.preconditions.section, output);
    form.append(element("footer", {}, failure, buttons));
    form.onsubmit = (event) => {
      event.preventDefault();
      this.generate().catch(showFailure);
    };
    document.body.append(form);
    this.save();
    // The source may have been edited while the user was away.
    window.addEventListener("focus", () => failure.hidden && this.check().catch(showFailure));
  }

  show(description: Description): void {
    signature.textContent = description.signature;
    this.ranges.show(description);
    this.preconditions.show(description);
  }

  async check(): Promise<void> {
    clearTimeout(this.timer);
    const edits = this.edits;
    const description = await call("describe", this.draft);
    if (edits === this.edits) {
      failure.hidden = true;
      this.show(description);
    }
  }

  private get draft(): Draft {
    return { ranges: this.ranges.all, assume: this.preconditions.all };
  }

  private async generate(): Promise<void> {
    if (this.submit.ariaDisabled) {
      return;
    }
    this.submit.ariaDisabled = "true"; // not `disabled`, which would drop the focus
    try {
      await this.check();
      const wrong = document.querySelector<HTMLInputElement>("[aria-invalid=true]");
      wrong?.focus();
      if (!wrong) {
        await call("generate", { ...this.draft, ranges: this.ranges.usable }, this.switches);
      }
    } finally {
      this.submit.ariaDisabled = null;
    }
  }

  private changed(): void {
    this.edits++;
    this.save();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.check().catch(showFailure), PAUSE);
  }

  private save(): void {
    editor.setState({ target, draft: this.draft, switches: this.switches });
  }

  private checkbox(name: keyof Switches, text: string): HTMLElement {
    const box = element("input", { type: "checkbox", checked: this.switches[name] });
    box.onchange = () => {
      this.switches[name] = box.checked;
      this.save();
    };
    return element("label", { className: "switch" }, box, text);
  }
}

function showFailure(error: Error): void {
  failure.textContent = error.message;
  failure.hidden = !error.message;
}

function nameOf(uri: string): string {
  return decodeURIComponent(uri.slice(uri.lastIndexOf("/") + 1));
}

function textFields(): HTMLInputElement[] {
  return [...document.querySelectorAll<HTMLInputElement>("input[type=text]")];
}

function onKey(event: KeyboardEvent): void {
  if (event.isComposing || event.ctrlKey || event.altKey || event.metaKey || event.shiftKey) {
    return;
  }
  const fields = textFields();
  const index = fields.indexOf(event.target as HTMLInputElement);
  if (event.key === "Escape") {
    void call("close");
  } else if (index >= 0 && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    event.preventDefault();
    fields[index + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  }
}

function fresh({ inputs, stale, assume }: Description): SavedForm {
  const ranges = [...inputs, ...stale].filter(({ range }) => range);
  return {
    target,
    draft: { ranges: ranges.map(({ path, range }) => [path, range]), assume: assume.map(({ text }) => text) },
    switches: { remember: true, skeleton: false, inline: false },
  };
}

/** If the source does not parse, this shows why, and tries again when the user comes back from mending it. */
async function load(): Promise<void> {
  const saved = editor.getState();
  try {
    const description = await call("describe", ...(saved ? [saved.draft] : []));
    failure.hidden = true;
    new Form(saved ?? fresh(description), description.rangesUri).show(description);
    if (document.hasFocus()) {
      textFields()[0]?.focus();
    }
  } catch (error) {
    showFailure(error as Error);
    window.addEventListener("focus", load, { once: true });
  }
}

document.body.append(element("h1", {}, `Generate TC for ${target.function}`), signature, failure);
document.addEventListener("keydown", onKey);
window.addEventListener("focus", () => document.activeElement === document.body && textFields()[0]?.focus());
void load();
