// Written by `jev add opencode --hooks`, and taken out by `jev remove opencode`.
import { execFile } from "node:child_process";

const COMMAND = ["jev", "hook", "opencode"];

/** @typedef {{context?: string, deny?: string, halt?: string, sendBack?: string}} Reply */

/**
 * Any failure is "no opinion".
 * @type {(cwd: string) => (payload: object, timeout?: number) => Promise<Reply>}
 */
const askIn =
  (cwd) =>
  (payload, timeout = 30_000) =>
    new Promise((resolve) => {
      const child = execFile(COMMAND[0], COMMAND.slice(1), { cwd, timeout }, (_error, stdout) => {
        try {
          resolve(JSON.parse(stdout));
        } catch {
          resolve({});
        }
      });
      child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
    });

/**
 * OpenCode 1 calls this.
 * @type {import("@opencode-ai/plugin").Plugin}
 */
const server = async ({ client, directory }) => {
  const ask = askIn(directory);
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

/**
 * OpenCode 2 calls this. Its events are passed on under the names and in the shapes of OpenCode 1.
 * @type {import("@opencode/plugin").Plugin.Plugin["setup"]}
 */
const setup = async ({ location, session, tool, event }) => {
  const ask = askIn(location.directory);
  /**
   * Warnings that a tool's error could not carry, by session.
   * @type {Map<string, string>}
   */
  const afterError = new Map();
  /**
   * Not awaited, since the interruption waits for the hook that asks for it.
   * @type {(sessionID: string) => void}
   */
  const interrupt = (sessionID) => void session.interrupt({ sessionID }).catch(() => {});

  await session.hook("prompt", async ({ sessionID, prompt }) => {
    await ask({ hook: "chat.message", input: { sessionID }, output: { parts: [{ text: prompt.text }] } });
  });
  await tool.hook("execute.before", async ({ tool, sessionID, id, input: args }) => {
    const warning = afterError.get(sessionID);
    afterError.delete(sessionID);
    const reply = await ask({ hook: "tool.execute.before", input: { tool, sessionID, callID: id }, output: { args } });
    if (reply.halt) interrupt(sessionID);
    const refusal = reply.halt ?? reply.deny ?? warning;
    if (refusal) throw new Error(refusal);
  });
  await tool.hook("execute.after", async (call) => {
    const { tool, sessionID, id, input: args } = call;
    const output = call.status === "error" ? { error: call.error.message } : call.result;
    const reply = await ask({ hook: "tool.execute.after", input: { tool, sessionID, callID: id, args }, output });
    if (reply.halt) interrupt(sessionID);
    if (!reply.context) return;
    if (call.status === "error") {
      afterError.set(sessionID, reply.context);
    } else {
      const { content = [] } = call.result;
      const blocks = typeof content === "string" ? [{ type: /** @type {const} */ ("text"), text: content }] : content;
      call.result = { ...call.result, content: [...blocks, { type: "text", text: reply.context }] };
    }
  });
  await session.hook("compaction", async ({ sessionID, system }) => {
    const messages = await session.context({ sessionID }).catch(() => undefined);
    const history = { info: { id: sessionID }, messages };
    const reply = await ask({ hook: "experimental.session.compacting", input: { sessionID }, history });
    if (reply.context) system.push({ type: "text", text: reply.context });
  });
  await session.hook("experimental.idle", async ({ sessionID }) => {
    // A subagent's stop does not end the turn.
    const info = await session.get({ sessionID }).catch(() => undefined);
    if (info?.parentID) return;
    const text = (await ask({ type: "session.idle", properties: { sessionID } }, 0)).sendBack;
    if (text) await session.synthetic({ sessionID, text });
  });

  const unloading = new AbortController();
  const passOnDeletions = async () => {
    for await (const { type, data } of event.subscribe({ signal: unloading.signal })) {
      if (type === "session.deleted") await ask({ type, properties: data });
    }
  };
  passOnDeletions().catch(() => {});
  return () => unloading.abort();
};

export default { id: "jev", server, setup };
