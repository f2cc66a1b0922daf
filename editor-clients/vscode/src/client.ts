// The language client, and where it departs from the library's defaults.

import * as vscode from "vscode";
import {
  LanguageClient,
  type LanguageClientOptions,
  MessageType,
  RevealOutputChannelOn,
  type ShowDocumentParams,
  ShowMessageNotification,
  type ShowMessageParams,
} from "vscode-languageclient/node";
import { withoutLinks } from "./text";

/** Extensions that give a C file an outline of their own. */
const OUTLINERS = [
  "llvm-vs-code-extensions.vscode-clangd",
  "ms-vscode.cpptools",
  "anysphere.cpptools",
  "ccls-project.ccls",
];

/** About how many characters a notification shows before it is expanded. */
const ONE_LINE = 55;

/** Carries out a command that a lens or an action names. */
export type CommandHandler = (command: string, argument: unknown) => Promise<void>;

export function createClient(program: string, log: vscode.LogOutputChannel, handle: CommandHandler): LanguageClient {
  const options: LanguageClientOptions = {
    documentSelector: [
      ...["c", "ocelot-ranges"].map((language) => ({ scheme: "file", language })),
      { scheme: "file", language: "cpp", pattern: "**/*.h" }, // VS Code takes a .h file for C++
    ],
    initializationOptions: { documentSymbols: wantsOutline() },
    synchronize: { configurationSection: "ocelot" },
    outputChannel: log,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    middleware: {
      executeCommand: (command, [argument]) => handle(command, argument),
      window: { showDocument },
    },
  };
  const client = new Client("ocelot", "Ocelot", { command: program, args: ["serve"] }, options);
  client.onNotification(ShowMessageNotification.type, (params) => void showMessage(params, log));
  return client;
}

export function wantsOutline(): boolean {
  const choice = vscode.workspace.getConfiguration("ocelot").get<string>("outline");
  return choice === "auto" ? !OUTLINERS.some((id) => vscode.extensions.getExtension(id)) : choice === "on";
}

class Client extends LanguageClient {
  /** The library would show several notifications for one failed start, and none with advice. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** VS Code shows only the first line of a notification, unless it has a button. */
async function showMessage({ type, message }: ShowMessageParams, log: vscode.LogOutputChannel): Promise<void> {
  const buttons = message.length > ONE_LINE ? ["Show Log"] : [];
  let show = vscode.window.showInformationMessage;
  if (type === MessageType.Error) {
    show = vscode.window.showErrorMessage;
  } else if (type === MessageType.Warning) {
    show = vscode.window.showWarningMessage;
  }
  log.info(message);
  if (await show(withoutLinks(message), ...buttons)) {
    log.show();
  }
}

/** The group of editors that has a tab for the file. One in which that tab is in front comes first. */
function columnOf(file: vscode.Uri): vscode.ViewColumn | undefined {
  const tabs = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === file.toString());
  return (tabs.find((tab) => tab.isActive) ?? tabs[0])?.group.viewColumn;
}

/** Use the tab that the file already has, and scroll so that what follows the line is in view. */
async function showDocument({ uri, selection }: ShowDocumentParams): Promise<{ success: boolean }> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  const editor = await vscode.window.showTextDocument(document, { viewColumn: columnOf(document.uri), preview: false });
  if (selection) {
    const place = new vscode.Position(selection.start.line, selection.start.character);
    editor.selection = new vscode.Selection(place, place);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.AtTop);
  }
  return { success: true };
}
