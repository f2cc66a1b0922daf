// Puts the parts together, and says what each command does.

import * as vscode from "vscode";
import { wantsOutline } from "./client";
import { Gutter, isSource } from "./coverage";
import { Dialogs } from "./dialog";
import { report } from "./errors";
import { functionAtCursor, pickFunction } from "./picker";
import type { Commands, Options, Scope, Target } from "./protocol";
import { Server } from "./server";
import { Testing } from "./testing";

let active: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server((command, argument) => carryOut(command, argument as Scope).catch(report));
  const dialogs = new Dialogs(server, context);
  const testing = new Testing(server, context);
  const gutter = new Gutter(server, context);
  active = server;

  /** The server's commands, from its lenses and actions. */
  async function carryOut(command: string, scope: Scope): Promise<void> {
    switch (command) {
      case "ocelot.pickFunction":
        return pick(scope.uri);
      case "ocelot.editRanges":
        return dialogs.open(scope as Target);
      case "ocelot.generate":
        return server.generate(scope);
      case "ocelot.generateForApi":
        return server.generate(scope, command);
      case "ocelot.runTests":
        return testing.runScope(scope);
      default:
        await server.execute(command as keyof Commands, scope);
    }
  }

  async function pick(uri: string): Promise<void> {
    const choice = await pickFunction(server, uri);
    return choice && (choice.atOnce ? server.generate(choice.target) : dialogs.open(choice.target));
  }

  async function atCursor(act: (target: Target) => unknown): Promise<unknown> {
    const target = await functionAtCursor(server, activeSource());
    return target && act(target);
  }

  const generate = (options: Options) => atCursor((target) => server.generate({ ...target, ...options }));

  /** The palette's and the menus' commands. A menu passes its file. */
  const commands: Record<string, (file: unknown) => unknown> = {
    pick: (file) => pick(file instanceof vscode.Uri ? file.toString() : activeSource()),
    generate: () => generate({}),
    ranges: () => atCursor((target) => dialogs.open(target)),
    generateFile: () => server.generate({ uri: activeSource() }),
    insert: () => generate({ inline: true }),
    insertSkeleton: () => generate({ inline: true, skeleton: true }),
    toggleCoverage: () => gutter.toggle(),
    restart: () => server.restart(),
  };
  for (const [name, run] of Object.entries(commands)) {
    const guarded = (file: unknown) => Promise.resolve(file).then(run).catch(report);
    context.subscriptions.push(vscode.commands.registerCommand(`ocelot.ui.${name}`, guarded));
  }

  let hasOutline = wantsOutline();
  function restartIf(isNeeded: boolean): void {
    if (isNeeded || hasOutline !== wantsOutline()) {
      hasOutline = wantsOutline();
      server.restart();
    }
  }
  context.subscriptions.push(
    vscode.workspace.onDidGrantWorkspaceTrust(() => restartIf(true)),
    vscode.workspace.onDidChangeConfiguration((change) => restartIf(change.affectsConfiguration("ocelot.serverPath"))),
    vscode.extensions.onDidChange(() => restartIf(false)),
  );
  server.restart();
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}

function activeSource(): string {
  const document = vscode.window.activeTextEditor?.document;
  if (!document || !isSource(document)) {
    throw new Error(
      document?.isUntitled ? "Save this file first, with a name that ends in .c." : "Open a C file first.",
    );
  }
  return document.uri.toString();
}
