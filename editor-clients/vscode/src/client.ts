// The language client, and where it departs from the library's defaults.

import * as vscode from "vscode";
import {
  LanguageClient,
  type LanguageClientOptions,
  MessageType,
  RevealOutputChannelOn,
  type ShowDocumentParams,
  ShowMessageNotification,
} from "vscode-languageclient/node";
import { withoutLinks } from "./text";

/** Extensions that give a C file an outline of their own. */
const OUTLINERS = [
  "llvm-vs-code-extensions.vscode-clangd",
  "ms-vscode.cpptools",
  "anysphere.cpptools",
  "ccls-project.ccls",
];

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
  client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
    const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
    const trouble = type === MessageType.Error ? showErrorMessage : showWarningMessage;
    void (type <= MessageType.Warning ? trouble : showInformationMessage)(withoutLinks(message));
  });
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

/** Use the editor that already shows the file, and scroll so that what follows the line is in view. */
async function showDocument({ uri, selection }: ShowDocumentParams): Promise<{ success: boolean }> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  const viewColumn = vscode.window.visibleTextEditors.find((editor) => editor.document === document)?.viewColumn;
  const editor = await vscode.window.showTextDocument(document, { viewColumn, preview: false });
  if (selection) {
    const place = new vscode.Position(selection.start.line, selection.start.character);
    editor.selection = new vscode.Selection(place, place);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.AtTop);
  }
  return { success: true };
}
