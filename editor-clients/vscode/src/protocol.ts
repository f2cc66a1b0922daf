// The server's commands, as docs/protocol.md describes them. Lines count from 0.

export interface FunctionInfo {
  name: string;
  signature: string;
  range: { start: { line: number }; end: { line: number } };
}

/** A C source, or one function of it. */
export interface Scope {
  uri: string;
  function?: string;
}

export type Target = Required<Scope>;

export interface Limits {
  ranges?: Record<string, string>;
  assume?: string[];
}

export interface Input {
  path: string;
  type: string;
  origin: "parameter" | "global";
  depth: number;
  limits: string;
  suggestions: string[];
  range: string;
  error: string | null;
}

export interface Description {
  function: string;
  signature: string;
  rangesUri: string;
  inputs: Input[];
  assume: { text: string; error: string | null }[];
  stale: { path: string; range: string; reason: string; renamedTo: string[] }[];
}

export interface Options extends Limits {
  remember?: boolean;
  skeleton?: boolean;
  inline?: boolean;
}

export interface TestGroup {
  function: string;
  testUri: string;
  tests: { name: string; line: number }[];
}

export interface TestResult {
  function: string;
  name: string;
  status: "passed" | "failed" | "error";
  message: string;
  testUri: string;
  line: number;
}

export interface Goal {
  line: number;
  kind: string;
  text: string;
  status: "covered" | "open" | "unreachable";
  reason: string;
}

export interface Coverage {
  function: string;
  stale: boolean;
  goals: Goal[];
}

/** What gcov counted in one file during a run. */
export interface Measured {
  uri: string;
  lines: { line: number; count: number; branches: number[] }[];
  functions: { name: string; line: number; count: number }[];
}

export interface Commands {
  "ocelot.listFunctions": { takes: Scope; gives: FunctionInfo[] };
  "ocelot.editRanges": { takes: Target; gives: unknown };
  "ocelot.describeInputs": { takes: Target & Limits; gives: Description };
  "ocelot.generate": { takes: Scope & Options; gives: { testUri: string } };
  "ocelot.generateForApi": { takes: Scope & Options; gives: { testUri: string } };
  "ocelot.listTests": { takes: Scope; gives: TestGroup[] };
  "ocelot.runTests": {
    takes: Scope & { tests?: string[]; coverage?: boolean };
    gives: { summary: string; results: TestResult[]; coverage?: Measured[] };
  };
  "ocelot.coverage": { takes: Scope; gives: Coverage[] };
}
