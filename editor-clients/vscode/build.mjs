// Bundles the extension, which runs in Node, and its form, which runs in a webview.

import { build } from "esbuild";

const shared = { bundle: true, target: "es2022", outdir: "dist", logLevel: "warning", minify: true, keepNames: true };

await build({ ...shared, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] });
await build({ ...shared, entryPoints: ["form/form.ts", "form/form.css"] });
