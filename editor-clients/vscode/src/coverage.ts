// Coverage: that of the last generation as signs in the gutter, and that of a run for the Testing view.

import * as vscode from "vscode";
import type { Coverage, Goal, Measured } from "./protocol";
import type { Server } from "./server";

const SIGNS = ["covered", "partial", "open", "unreachable"] as const;
type Sign = (typeof SIGNS)[number];

export class Gutter {
  private readonly signs: Map<Sign, vscode.TextEditorDecorationType>;

  constructor(
    private readonly server: Server,
    context: vscode.ExtensionContext,
  ) {
    const decoration = (sign: Sign) =>
      vscode.window.createTextEditorDecorationType({
        gutterIconPath: vscode.Uri.joinPath(context.extensionUri, "icons", `${sign}.svg`),
        gutterIconSize: "contain",
        rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
      });
    this.signs = new Map(SIGNS.map((sign) => [sign, decoration(sign)]));
    context.subscriptions.push(
      ...this.signs.values(),
      server.onDidStart(() => this.draw()),
      server.onDidChangeResults(() => this.draw()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
      vscode.workspace.onDidChangeConfiguration((e) => e.affectsConfiguration("ocelot.gutterCoverage") && this.draw()),
    );
  }

  async toggle(): Promise<void> {
    const settings = vscode.workspace.getConfiguration("ocelot");
    const isGlobal = settings.inspect("gutterCoverage")?.workspaceValue === undefined;
    await settings.update("gutterCoverage", !settings.get("gutterCoverage"), isGlobal);
  }

  private draw(): void {
    for (const editor of vscode.window.visibleTextEditors.filter(({ document }) => isSource(document))) {
      void this.drawIn(editor);
    }
  }

  private async drawIn(editor: vscode.TextEditor): Promise<void> {
    const { uri, version } = editor.document;
    const coverage = await this.server.peek("ocelot.coverage", uri);
    if (editor.document.version !== version) {
      return this.drawIn(editor); // the answer's lines are those of an older text
    }
    const isOn = vscode.workspace.getConfiguration("ocelot").get("gutterCoverage");
    const lines = [...byLine(isOn ? currentGoals(coverage) : [])];
    for (const [sign, decoration] of this.signs) {
      const marked = lines.filter(([, goals]) => signOf(goals) === sign);
      editor.setDecorations(
        decoration,
        marked.map(([line]) => new vscode.Range(line, 0, line, 0)),
      );
    }
  }
}

export function isSource(document: vscode.TextDocument): boolean {
  return document.languageId === "c" && document.uri.scheme === "file";
}

export function coverageDetails({ lines, functions }: Measured): vscode.FileCoverageDetail[] {
  const statements = lines.map(({ line, count, branches }) => {
    const place = new vscode.Position(line, 0);
    const taken = branches.map((times) => new vscode.BranchCoverage(times, place));
    return new vscode.StatementCoverage(count, place, taken);
  });
  const declarations = functions.map(
    ({ name, line, count }) => new vscode.DeclarationCoverage(name, count, new vscode.Position(line, 0)),
  );
  return [...statements, ...declarations];
}

function currentGoals(coverage: Coverage[]): Goal[] {
  return coverage.flatMap(({ stale, goals }) => (stale ? [] : goals));
}

function byLine(goals: Goal[]): Map<number, Goal[]> {
  const lines = new Map<number, Goal[]>();
  for (const goal of goals) {
    lines.set(goal.line, [...(lines.get(goal.line) ?? []), goal]);
  }
  return lines;
}

/** What is left to do outranks what is dead, which outranks what is done. */
function signOf(goals: Goal[]): Sign {
  const has = (status: Goal["status"]) => goals.some((goal) => goal.status === status);
  if (has("open")) {
    return has("covered") ? "partial" : "open";
  }
  return has("unreachable") ? "unreachable" : "covered";
}
