// Runs tests for the Testing view.

import * as vscode from "vscode";
import { coverageDetails } from "./coverage";
import { report } from "./errors";
import type { Measured, Scope, TestResult } from "./protocol";
import type { Server } from "./server";
import { itemsOf, TestTree, testId, testsOf } from "./testTree";
import { isCancellation, messageOf } from "./text";

export class Testing {
  private readonly controller = vscode.tests.createTestController("ocelot", "Ocelot");
  private readonly tree: TestTree;
  private readonly plainRun: vscode.TestRunProfile;
  private readonly details = new WeakMap<vscode.FileCoverage, vscode.FileCoverageDetail[]>();

  constructor(
    private readonly server: Server,
    context: vscode.ExtensionContext,
  ) {
    const profile = (label: string, kind: vscode.TestRunProfileKind) =>
      this.controller.createRunProfile(label, kind, (request) => this.run(request), true);
    this.tree = new TestTree(server, this.controller, context);
    this.plainRun = profile("Run", vscode.TestRunProfileKind.Run);
    profile("Run with Coverage", vscode.TestRunProfileKind.Coverage).loadDetailedCoverage = async (_, file) =>
      this.details.get(file) ?? [];
    context.subscriptions.push(this.controller);
  }

  /** A lens's run goes through the Testing view too, so that its results show there. */
  async runScope(scope: Scope): Promise<void> {
    const source = await this.tree.load(vscode.Uri.parse(scope.uri));
    const item = scope.function ? source?.children.get(scope.function) : source;
    if (item) {
      await this.run(new vscode.TestRunRequest([item], undefined, this.plainRun));
    } else {
      await this.server.execute("ocelot.runTests", scope); // the server says why there is nothing to run
    }
  }

  private async run(request: vscode.TestRunRequest): Promise<void> {
    const excluded = new Set(request.exclude?.flatMap(testsOf));
    const included = new Set((request.include ?? itemsOf(this.controller.items)).flatMap(testsOf));
    const tests = [...included].filter((test) => !excluded.has(test));
    const sourceOf = (test: vscode.TestItem) => test.parent?.parent?.id ?? "";
    const run = this.controller.createTestRun(request);
    for (const test of tests) {
      run.enqueued(test);
    }
    for (const source of new Set(tests.map(sourceOf))) {
      if (run.token.isCancellationRequested) {
        break;
      }
      const own = tests.filter((test) => sourceOf(test) === source);
      await this.runSource(run, source, own, request.profile?.kind === vscode.TestRunProfileKind.Coverage);
    }
    run.end();
  }

  private async runSource(
    run: vscode.TestRun,
    uri: string,
    tests: vscode.TestItem[],
    coverage: boolean,
  ): Promise<void> {
    for (const test of tests) {
      run.started(test);
    }
    try {
      const names = tests.map((test) => test.label);
      const answer = await this.server.execute("ocelot.runTests", { uri, tests: names, coverage }, run.token);
      const { summary, results } = answer;
      for (const measured of answer.coverage ?? []) {
        this.addCoverage(run, measured);
      }
      const byId = new Map(results.map((result) => [testId(result.testUri, result.name), result]));
      for (const test of tests) {
        record(run, test, byId.get(test.id));
      }
      run.appendOutput(`${vscode.workspace.asRelativePath(vscode.Uri.parse(uri))}: ${summary}\r\n`);
    } catch (error) {
      for (const test of isCancellation(error) ? [] : tests) {
        run.errored(test, new vscode.TestMessage(messageOf(error)));
      }
      report(error);
    }
  }

  private addCoverage(run: vscode.TestRun, measured: Measured): void {
    const details = coverageDetails(measured);
    const file = vscode.FileCoverage.fromDetails(vscode.Uri.parse(measured.uri), details);
    this.details.set(file, details);
    run.addCoverage(file);
  }
}

function record(run: vscode.TestRun, test: vscode.TestItem, result: TestResult | undefined): void {
  if (!result) {
    run.skipped(test);
  } else if (result.status === "passed") {
    run.passed(test);
  } else {
    const message = new vscode.TestMessage(result.message);
    message.location = new vscode.Location(vscode.Uri.parse(result.testUri), new vscode.Position(result.line, 0));
    run[result.status === "failed" ? "failed" : "errored"](test, message);
  }
}
