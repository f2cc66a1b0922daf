// Finds the `ocelot` program.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";

const INSTALL =
  "To install it, run `pipx install .` in a clone of Ocelot, or `pipx install git+URL` with the repository's URL. " +
  "It is not on PyPI.";

/** `setting` is `ocelot.serverPath`, and `folders` are the workspace's. Throws advice when there is no such program. */
export function locateServer(setting: string, folders: string[]): string {
  const found = candidates(setting || "ocelot", folders).find(isProgram);
  if (found) {
    return found;
  }
  throw new Error(
    setting
      ? `The setting ocelot.serverPath is '${setting}', which is not a program. Correct it, or clear it. ${INSTALL}`
      : `The 'ocelot' program was not found. ${INSTALL} If it is installed, set ocelot.serverPath.`,
  );
}

function candidates(name: string, folders: string[]): string[] {
  const path = name.replace(/^~(?=\/)/, () => homedir()).replace(/^\$\{workspaceFolder\}\//, "./");
  if (isAbsolute(path)) {
    return [path];
  }
  if (path.includes("/")) {
    return folders.map((folder) => resolve(folder, path));
  }
  return [
    ...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute),
    join(homedir(), ".local/bin"), // pipx's folder, which a desktop session often leaves out of PATH
    ...folders.map((folder) => join(folder, ".venv/bin")),
  ].map((folder) => join(folder, path));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
