// Lists and calls every tool of `jev mcp` with the official SDK's client. scripts/real-agents.sh runs it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const examples = process.argv[2];
const client = new Client({ name: "sdk-check", version: "1" });
await client.connect(new StdioClientTransport({ command: "jev", args: ["mcp"] }));
const uncalled = new Set((await client.listTools()).tools.map((tool) => tool.name));

/** @type {(name: string, args: Record<string, unknown>) => Promise<Record<string, unknown>>} */
const call = async (name, args) => {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(uncalled.delete(name) && !result.isError && result.structuredContent, name);
  return /** @type {Record<string, unknown>} */ (result.structuredContent);
};

const decision = await call("jev_route", JSON.parse(readFileSync(`${examples}/route-request.json`, "utf8")));
assert.equal(decision.selected, "repo:search");
await call("jev_record_execution", { correlation_id: decision.correlation_id, status: "completed" });
for (const line of readFileSync(`${examples}/operations.jsonl`, "utf8").trim().split("\n")) {
  const { operation, args } = JSON.parse(line);
  assert.notEqual((await call(`jev_${operation}`, args)).status, "fallback");
}
/** @type {Record<string, Record<string, unknown>>} */
const required = { lcm_grep: { query: "parser" }, lcm_expand: { store_id: 1 } };
for (const name of [...uncalled]) await call(name, required[name] ?? {});
await client.close();
