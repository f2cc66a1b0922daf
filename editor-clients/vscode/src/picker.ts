// Which function the user means: the one at the cursor, or one from a list.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { FunctionInfo, Target } from "./protocol";
import type { Server } from "./server";
import { withoutIcons } from "./text";

interface Item extends vscode.QuickPickItem {
  name: string;
}

export interface Choice {
  target: Target;
  /** The user pressed the item's button, to do without the form. */
  atOnce: boolean;
}

const AT_ONCE: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon("play"),
  tooltip: "Generate now, with the remembered ranges",
};

export async function pickFunction(server: Server, uri: string): Promise<Choice | undefined> {
  return choose(uri, await functionsOf(server, uri), [AT_ONCE]);
}

/** Outside any function, this asks. */
export async function functionAtCursor(server: Server, uri: string): Promise<Target | undefined> {
  const functions = await functionsOf(server, uri);
  const found = atCursor(uri, functions);
  return found ? { uri, function: found.name } : (await choose(uri, functions, []))?.target;
}

async function functionsOf(server: Server, uri: string): Promise<FunctionInfo[]> {
  const functions = await server.execute("ocelot.listFunctions", { uri });
  if (functions.length === 0) {
    throw new Error(`${basename(vscode.Uri.parse(uri).path)} defines no function.`);
  }
  return functions;
}

function atCursor(uri: string, functions: FunctionInfo[]): FunctionInfo | undefined {
  const editor = vscode.window.activeTextEditor;
  const line = editor?.document.uri.toString() === uri ? editor.selection.active.line : -1;
  return functions.find(({ range }) => range.start.line <= line && line <= range.end.line);
}

function choose(
  uri: string,
  functions: FunctionInfo[],
  buttons: vscode.QuickInputButton[],
): Promise<Choice | undefined> {
  const picker = vscode.window.createQuickPick<Item>();
  picker.title = "Generate TC for…";
  picker.placeholder = "Pick a function";
  picker.matchOnDescription = true;
  picker.items = functions.map(({ name, signature }) => ({
    name,
    label: `$(symbol-function) ${name}`,
    description: withoutIcons(signature),
    buttons,
  }));
  const current = picker.items.find((item) => item.name === atCursor(uri, functions)?.name);
  if (current) {
    picker.activeItems = [current];
  }
  return new Promise((resolve) => {
    const finish = (item: Item | undefined, atOnce = false) => {
      resolve(item && { target: { uri, function: item.name }, atOnce });
      picker.dispose();
    };
    picker.onDidAccept(() => picker.selectedItems[0] && finish(picker.selectedItems[0]));
    picker.onDidTriggerItemButton(({ item }) => finish(item, true));
    picker.onDidHide(() => finish(undefined));
    picker.show();
  });
}
