// The Testing view's tree: a source, its functions, and their tests.

import { readFile } from "node:fs/promises";
import { parse } from "node:path";
import * as vscode from "vscode";
import { isSource } from "./coverage";
import type { TestGroup } from "./protocol";
import type { Server } from "./server";

export class TestTree {
  private readonly loads = new Map<string, Promise<TestGroup[]>>();

  constructor(
    private readonly server: Server,
    private readonly controller: vscode.TestController,
    context: vscode.ExtensionContext,
  ) {
    const watcher = vscode.workspace.createFileSystemWatcher("**/*.{c,h}");
    controller.refreshHandler = async (cancellation) => this.loadEach(await findSources(), cancellation);
    context.subscriptions.push(
      watcher,
      watcher.onDidCreate((file) => this.follow(file)),
      watcher.onDidChange((file) => this.follow(file)),
      watcher.onDidDelete((file) => this.loadEach(this.sourcesOf(file))),
      server.onDidStart(() => this.discover()),
      server.onDidChangeResults((source) => this.load(source)),
      vscode.workspace.onDidOpenTextDocument((document) => isSource(document) && this.load(document.uri)),
    );
  }

  /** Bring a source's item up to date. There is none for a source without tests. */
  async load(source: vscode.Uri): Promise<vscode.TestItem | undefined> {
    const id = source.toString();
    const load = this.server.peek("ocelot.listTests", source);
    this.loads.set(id, load);
    await load;
    const groups = await (this.loads.get(id) ?? load); // answers may cross, and the last question's is right
    if (groups.length === 0) {
      this.controller.items.delete(id);
      return undefined;
    }
    const label = vscode.workspace.asRelativePath(source);
    const item = this.controller.items.get(id) ?? this.controller.createTestItem(id, label, source);
    const names = new Set(groups.map((group) => group.function));
    item.children.replace([...names].map((name) => this.functionItem(source, name, groups)));
    this.controller.items.add(item);
    return item;
  }

  private functionItem(source: vscode.Uri, name: string, groups: TestGroup[]): vscode.TestItem {
    const item = this.controller.createTestItem(name, name, source);
    for (const { testUri, tests } of groups.filter((group) => group.function === name)) {
      for (const test of tests) {
        const child = this.controller.createTestItem(testId(testUri, test.name), test.name, vscode.Uri.parse(testUri));
        child.range = new vscode.Range(test.line, 0, test.line, 0);
        item.children.add(child);
      }
    }
    return item;
  }

  /**
   * Asking about every source is slow in a large project. So this asks about those that are open, those that a test
   * file is named after, and those that have tests in them.
   */
  private async discover(): Promise<void> {
    await this.loadEach(vscode.workspace.textDocuments.filter(isSource).map((document) => document.uri));
    const files = await findSources();
    const stem = (file: vscode.Uri) => parse(file.path).name;
    const tested = files.map(stem).filter((name) => name.startsWith("test_"));
    const endings = new Set(tested.flatMap((name) => [...name.matchAll(/_/g)].map((m) => name.slice(m.index + 1))));
    await this.loadEach(files.filter((file) => endings.has(stem(file))));
    for (const file of files.filter((each) => !endings.has(stem(each)))) {
      if (await holdsTests(file)) {
        await this.load(file);
      }
    }
  }

  /** A file has changed on disk. It may have got inline tests, as from the command line or from git. */
  private async follow(file: vscode.Uri): Promise<void> {
    const known = this.sourcesOf(file);
    await this.loadEach(known.length === 0 && (await holdsTests(file)) ? [file] : known);
  }

  private async loadEach(sources: vscode.Uri[], cancellation?: vscode.CancellationToken): Promise<void> {
    for (const source of sources) {
      if (!cancellation?.isCancellationRequested) {
        await this.load(source);
      }
    }
  }

  /** The sources whose items mention this file, or something in this folder. */
  private sourcesOf(file: vscode.Uri): vscode.Uri[] {
    const isInside = (item: vscode.TestItem) => `${item.uri}/`.startsWith(`${file}/`);
    const sources = itemsOf(this.controller.items).filter((item) => [item, ...testsOf(item)].some(isInside));
    return sources.map((item) => vscode.Uri.parse(item.id));
  }
}

export function testId(testUri: string, name: string): string {
  return `${name} ${vscode.Uri.parse(testUri)}`;
}

export function itemsOf(collection: vscode.TestItemCollection): vscode.TestItem[] {
  return [...collection].map(([, item]) => item);
}

/** The tests at or under an item. */
export function testsOf(item: vscode.TestItem): vscode.TestItem[] {
  return item.parent?.parent ? [item] : itemsOf(item.children).flatMap(testsOf);
}

async function holdsTests(file: vscode.Uri): Promise<boolean> {
  const content = await readFile(file.fsPath).catch(() => undefined);
  return content?.includes("ocelot:begin") ?? false;
}

function findSources(): Thenable<vscode.Uri[]> {
  return vscode.workspace.findFiles("**/*.c");
}
