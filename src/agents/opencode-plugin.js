// Written by `jev add opencode --hooks`, and taken out by `jev remove opencode`.
import { execFile } from "node:child_process";

const COMMAND = ["jev", "hook", "opencode"];

/** @typedef {{context?: string, deny?: string, halt?: string, sendBack?: string}} Reply */

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Jev = async ({ client, directory }) => {
  /**
   * Any failure is "no opinion".
   * @type {(payload: object, timeout?: number) => Promise<Reply>}
   */
  const ask = (payload, timeout = 30_000) =>
    new Promise((resolve) => {
      const child = execFile(COMMAND[0], COMMAND.slice(1), { cwd: directory, timeout }, (_error, stdout) => {
        try {
          resolve(JSON.parse(stdout));
        } catch {
          resolve({});
        }
      });
      child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
    });
  /**
   * A tool's error cannot carry a warning, so that waits for the session's next call.
   * @type {Map<string, Promise<Reply>>}
   */
  const afterError = new Map();
  /** @type {(id: string) => Promise<unknown>} */
  const abort = (id) => client.session.abort({ path: { id } });

  return {
    "chat.message": async (input, output) => void (await ask({ hook: "chat.message", input, output })),
    "tool.execute.before": async (input, output) => {
      const earlier = await afterError.get(input.sessionID);
      afterError.delete(input.sessionID);
      const reply = await ask({ hook: "tool.execute.before", input, output });
      if (reply.halt) await abort(input.sessionID);
      const refusal = reply.halt ?? reply.deny ?? earlier?.context;
      if (refusal) throw new Error(refusal);
    },
    "tool.execute.after": async (input, output) => {
      const reply = await ask({ hook: "tool.execute.after", input, output });
      if (reply.context) output.output += `\n\n${reply.context}`;
      if (reply.halt) await abort(input.sessionID);
    },
    "experimental.session.compacting": async (input, output) => {
      const id = input.sessionID;
      const messages = (await client.session.messages({ path: { id } }).catch(() => undefined))?.data;
      const reply = await ask({ hook: "experimental.session.compacting", input, history: { info: { id }, messages } });
      if (reply.context) output.context.push(reply.context);
    },
    event: async ({ event }) => {
      if (event.type === "message.part.updated") {
        const { part } = event.properties;
        if (part.type === "tool" && part.state.status === "error") afterError.set(part.sessionID, ask(event));
      } else if (event.type === "session.idle") {
        const text = (await ask(event, 0)).sendBack;
        const path = { id: event.properties.sessionID };
        if (text) await client.session.promptAsync({ path, body: { parts: [{ type: "text", text }] } });
      } else if (event.type === "session.deleted") {
        afterError.delete(event.properties.info.id);
        await ask(event);
      }
    },
  };
};
