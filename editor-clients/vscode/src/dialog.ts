// The panels that hold the range form, one for each function. The form itself is in form/.

import * as vscode from "vscode";
import { report } from "./errors";
import type { Call, Calls, Draft, Reply, SavedForm } from "./messages";
import type { Limits, Target } from "./protocol";
import type { Server } from "./server";
import { isCancellation, messageOf } from "./text";

const VIEW_TYPE = "ocelot.ranges";

export class Dialogs implements vscode.WebviewPanelSerializer<SavedForm | undefined> {
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  private readonly assets: vscode.Uri;

  constructor(
    private readonly server: Server,
    context: vscode.ExtensionContext,
  ) {
    this.assets = vscode.Uri.joinPath(context.extensionUri, "dist");
    context.subscriptions.push(vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this));
  }

  open(target: Target): void {
    const existing = this.panels.get(keyOf(target));
    if (existing) {
      existing.reveal();
      return;
    }
    const title = `Ranges: ${target.function}`;
    const options = { retainContextWhenHidden: true };
    this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, title, vscode.ViewColumn.Beside, options), target);
  }

  async deserializeWebviewPanel(panel: vscode.WebviewPanel, saved: SavedForm | undefined): Promise<void> {
    if (saved) {
      this.adopt(panel, saved.target);
    } else {
      panel.dispose();
    }
  }

  private adopt(panel: vscode.WebviewPanel, target: Target): void {
    const { webview } = panel;
    const calls = this.callsFor(panel, target);
    let isOpen = true;
    this.panels.set(keyOf(target), panel);
    panel.onDidDispose(() => {
      isOpen = false;
      this.panels.delete(keyOf(target));
    });
    webview.onDidReceiveMessage(async ({ id, name, arguments: values }: Call) => {
      const reply = (message: Reply) => isOpen && webview.postMessage(message);
      try {
        reply({ id, result: await Reflect.apply(calls[name], calls, values) });
      } catch (error) {
        if (name === "generate" && !(isOpen && panel.visible)) {
          report(error);
        }
        reply({ id, error: isCancellation(error) ? "" : messageOf(error) });
      }
    });
    webview.options = { enableScripts: true, localResourceRoots: [this.assets] };
    webview.html = this.page(webview, target);
  }

  private callsFor(panel: vscode.WebviewPanel, target: Target): Calls {
    const describe = (draft?: Draft) =>
      this.server.execute("ocelot.describeInputs", { ...target, ...(draft && limitsOf(draft)) });
    return {
      describe,
      generate: async (draft, switches) => {
        await this.server.generate({ ...target, ...limitsOf(draft), ...switches });
        panel.dispose();
      },
      // The server's own command fills the file in, and opens it.
      openRanges: () => this.server.execute("ocelot.editRanges", target).then(() => undefined),
      close: async () => panel.dispose(),
    };
  }

  /** The page holds no text of the project's but the target, which is percent-encoded. The rest comes as messages. */
  private page(webview: vscode.Webview, target: Target): string {
    const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.assets, name));
    const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
    return `<!DOCTYPE html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="${policy}">
          <link rel="stylesheet" href="${asset("form.css")}">
        </head>
        <body data-target="${encodeURIComponent(JSON.stringify(target))}">
          <script src="${asset("form.js")}"></script>
        </body>
      </html>`;
  }
}

function keyOf(target: Target): string {
  return `${target.function} ${target.uri}`;
}

function limitsOf(draft: Draft): Limits {
  return { ranges: Object.fromEntries(draft.ranges), assume: draft.assume };
}
