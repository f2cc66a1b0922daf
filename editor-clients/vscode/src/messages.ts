// What the form, in its webview, and the extension say to each other.

import type { Description, Target } from "./protocol";

/** What the user has typed. Ranges are pairs, since a C name such as `__proto__` is no safe key for an object. */
export interface Draft {
  ranges: [path: string, range: string][];
  assume: string[];
}

export interface Switches {
  remember: boolean;
  skeleton: boolean;
  inline: boolean;
}

/** VS Code keeps this for the form while it is hidden, and across a reload of the window. */
export interface SavedForm {
  target: Target;
  draft: Draft;
  switches: Switches;
}

export interface Calls {
  /** Without a draft, what is remembered. */
  describe(draft?: Draft): Promise<Description>;
  generate(draft: Draft, switches: Switches): Promise<void>;
  openRanges(): Promise<void>;
  close(): Promise<void>;
}

export interface Call {
  id: number;
  name: keyof Calls;
  arguments: unknown[];
}

/** An empty `error` is a failure that the user already knows of. */
export type Reply = { id: number; result: unknown } | { id: number; error: string };
