// How a failure reaches the user: one notification, with buttons for the next step.

import * as vscode from "vscode";
import { isCancellation, messageOf, withoutLinks } from "./text";

/** A failure that comes with things to try, by the title of their button. */
export class Advice extends Error {
  constructor(
    message: string,
    readonly steps: Record<string, () => unknown>,
  ) {
    super(message);
  }
}

export function report(error: unknown): void {
  if (isCancellation(error)) {
    return; // the server says so itself
  }
  // VS Code shows only the first line of a notification, unless it has a button.
  const steps: Advice["steps"] = error instanceof Advice ? error.steps : { Close: () => undefined };
  void vscode.window
    .showErrorMessage(withoutLinks(`Ocelot: ${messageOf(error)}`), ...Object.keys(steps))
    .then((choice) => choice && steps[choice]?.());
}
