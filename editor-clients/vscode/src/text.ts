// VS Code reads markup in places that look like plain text. Words from a project pass through here on their way there.

import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

/** For a notification, where `[label](command:…)` would be a link that runs a command. */
export function withoutLinks(text: string): string {
  return text.replace(/\]\((?=https?:|command:|file:)/gi, "] (");
}

/** For a label, where `$(name)` would be an icon. A C name may hold a `$`. */
export function withoutIcons(text: string): string {
  return text.replace(/\$\([\w~-]+\)/g, "\\$&");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isCancellation(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
}
