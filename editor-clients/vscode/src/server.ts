// Starts and stops Ocelot's server, and sends it commands.

import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import * as vscode from "vscode";
import { ExecuteCommandRequest, type LanguageClient, State, WorkDoneProgress } from "vscode-languageclient/node";
import { type CommandHandler, createClient } from "./client";
import { Advice, report } from "./errors";
import { locateServer } from "./locate";
import type { Commands, Options, Scope } from "./protocol";
import { withoutLinks } from "./text";

export class Server {
  private readonly log = vscode.window.createOutputChannel("Ocelot", { log: true });
  private readonly started = new vscode.EventEmitter<void>();
  private readonly resultsChanged = new vscode.EventEmitter<vscode.Uri>();
  private client: Promise<LanguageClient> | undefined;
  private stopped: Promise<unknown> = Promise.resolve();
  private current: LanguageClient | undefined;

  readonly onDidStart = this.started.event;
  /** The tests or the coverage of this source are no longer what they were. */
  readonly onDidChangeResults = this.resultsChanged.event;

  constructor(private readonly handle: CommandHandler) {}

  get isRunning(): boolean {
    return this.current?.isRunning() ?? false;
  }

  /** Start afresh. Without trust this does nothing, and says nothing until the user asks for something. */
  restart(): void {
    void this.stop();
    if (vscode.workspace.isTrusted) {
      this.connect().catch(report);
    }
  }

  stop(): Promise<unknown> {
    const client = this.client;
    this.client = undefined;
    this.stopped = Promise.allSettled([this.stopped, client?.then((each) => each.dispose())]);
    return this.stopped;
  }

  async execute<Name extends keyof Commands>(
    command: Name,
    argument: Commands[Name]["takes"],
    cancellation?: vscode.CancellationToken,
    workDoneToken?: string,
  ): Promise<Commands[Name]["gives"]> {
    const client = await this.connect();
    const params = { command, arguments: [argument], workDoneToken };
    return client.sendRequest(ExecuteCommandRequest.type, params, cancellation);
  }

  /** For what is shown unasked: this starts no server, and a failure is only logged. */
  async peek<Name extends "ocelot.listTests" | "ocelot.coverage">(
    command: Name,
    source: vscode.Uri,
  ): Promise<Commands[Name]["gives"]> {
    try {
      return this.isRunning ? await this.execute(command, { uri: source.toString() }) : [];
    } catch (error) {
      this.log.warn(`${command} failed for ${source.fsPath}:`, error);
      return [];
    }
  }

  /** Generate under a notification that shows the progress and can cancel. The server shows the tests. */
  async generate(
    request: Scope & Options,
    command: "ocelot.generate" | "ocelot.generateForApi" = "ocelot.generate",
  ): Promise<void> {
    const client = await this.connect();
    const subject = request.function ?? basename(vscode.Uri.parse(request.uri).path);
    const title = withoutLinks(`Generating tests for ${subject}`);
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    await vscode.window.withProgress(options, async (progress, cancellation) => {
      const token = randomUUID();
      let shown = 0;
      const listener = client.onProgress(WorkDoneProgress.type, token, (step) => {
        if (step.kind === "report") {
          const percentage = step.percentage ?? shown;
          progress.report({ message: withoutLinks(step.message ?? ""), increment: percentage - shown });
          shown = percentage;
        }
      });
      await this.execute(command, request, cancellation, token).finally(() => listener.dispose());
    });
  }

  /** A start that failed is tried again the next time, since the user may have installed the server by then. */
  private connect(): Promise<LanguageClient> {
    if (this.client) {
      return this.client;
    }
    const client = this.stopped.then(() => this.start());
    this.client = client;
    client.catch(() => {
      if (this.client === client) {
        this.client = undefined;
      }
    });
    return client;
  }

  private async start(): Promise<LanguageClient> {
    if (!vscode.workspace.isTrusted) {
      throw new Advice(
        "Generating tests compiles and runs this workspace's code, so the workspace has to be trusted.",
        {
          "Manage Workspace Trust": () => vscode.commands.executeCommand("workbench.trust.manage"),
        },
      );
    }
    if (process.platform !== "linux") {
      throw new Error(
        "The server runs only on Linux. Open this folder in a dev container, or on Windows in WSL, and install it" +
          " there. docs/platforms.md in Ocelot's clone has the steps.",
      );
    }
    const program = this.locate();
    const client = createClient(program, this.log, this.handle);
    this.current = client;
    client.onNotification("ocelot/resultsChanged", ({ uri }: Scope) => this.resultsChanged.fire(vscode.Uri.parse(uri)));
    try {
      await client.start();
    } catch {
      throw new Advice(`'${program} serve' did not start. Its log may say why.`, this.stepsAfterFailure());
    }
    client.onDidChangeState(({ newState }) => newState === State.Running && this.started.fire());
    this.started.fire();
    return client;
  }

  private locate(): string {
    const setting = vscode.workspace.getConfiguration("ocelot").get("serverPath", "").trim();
    const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
    try {
      return locateServer(setting, folders);
    } catch (error) {
      throw new Advice((error as Error).message, this.stepsAfterFailure());
    }
  }

  private stepsAfterFailure(): Advice["steps"] {
    return {
      "Try Again": () => this.restart(),
      "Open Settings": () => vscode.commands.executeCommand("workbench.action.openSettings", "ocelot.serverPath"),
      "Show Log": () => this.log.show(),
    };
  }
}
