// The form's link to the extension.

import type { Call, Calls, Reply, SavedForm } from "../src/messages";

export const editor = acquireVsCodeApi<SavedForm>();

const waiting = new Map<number, (reply: Reply) => void>();
let lastId = Date.now(); // a reply may arrive for the page that this one replaced

window.addEventListener("message", ({ data }: MessageEvent<Reply>) => {
  waiting.get(data.id)?.(data);
  waiting.delete(data.id);
});

export function call<Name extends keyof Calls>(
  name: Name,
  ...values: Parameters<Calls[Name]>
): ReturnType<Calls[Name]> {
  const message: Call = { id: ++lastId, name, arguments: values };
  return new Promise<unknown>((resolve, reject) => {
    waiting.set(message.id, (reply) => ("error" in reply ? reject(new Error(reply.error)) : resolve(reply.result)));
    editor.postMessage(message);
  }) as ReturnType<Calls[Name]>;
}
