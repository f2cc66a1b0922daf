// Connects the clangd on PATH to VS Code. Its own extension comes only from a marketplace, which the tests do not reach.

const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = () => new LanguageClient("clangd", { command: "clangd" }, { documentSelector: ["c"] }).start();
