#!/usr/bin/env python3
"""A scripted model that makes a real coding agent repeat one shell command.

Usage:
    scripted-model.py [--port N] [--port-file FILE] [--turns N] [--command CMD]
                      [--tool NAME JSON] [--calls N] [--text TEXT]
                      [--input-tokens N] [--log FILE] [--lifetime SECONDS]

It listens on 127.0.0.1 only and prints its base URL on stdout. The first
--turns agent requests (at most 30) are each answered with one call of the
client's shell tool; later ones get a closing sentence, which ends the run.
Requests that offer no shell tool (titles, summaries, routing) get plain text
and use no turn. The counter is per process: start one server per run.
It exits after --lifetime seconds or 300 requests. Keys are never checked.

    client       base URL setting                    route
    Claude Code  ANTHROPIC_BASE_URL=URL              /v1/messages
    OpenCode     provider.anthropic baseURL=URL/v1   /v1/messages
    Copilot CLI  COPILOT_PROVIDER_BASE_URL=URL       /v1/messages
    pi           providers.anthropic.baseUrl=URL     /v1/messages
    Qwen Code    ANTHROPIC_BASE_URL=URL              /v1/messages
    Codex CLI    model_providers.X.base_url=URL/v1   /v1/responses
    Gemini CLI   GOOGLE_GEMINI_BASE_URL=URL          /v1beta/models/M:...

Repeat --command to cycle through several commands. "{n}" in a command or in
--text becomes the turn number. --tool calls another tool in place of the
shell, even one that is not offered; for Codex, NAME may be NAMESPACE.TOOL.
--calls puts several copies of the call in each reply. --log appends one
JSON line per request, with the body the client sent, so a test can check what
the model was told (it holds the vendor's prompts: keep it out of the repo).

Example:
    scripted-model.py --port 8099 --turns 12 --command 'cat missing.txt' &
"""

import argparse
import json
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

Json = dict[str, Any]

MAX_TURNS = 30
MAX_REQUESTS = 300
MAX_BODY_BYTES = 32 * 1024 * 1024
INPUT_TOKENS = 1000
OUTPUT_TOKENS = 20
CLOSING_TEXT = "I could not get the command to pass."
SIDE_TEXT = "Summary: the same command keeps failing."

# Shell tool name -> its arguments for a given command line.
SHELL_TOOLS: dict[str, Callable[[str], Json]] = {
    "Bash": lambda command: {"command": command},
    "bash": lambda command: {"command": command, "description": "Run the check"},
    "shell": lambda command: {"command": command},
    "exec_command": lambda command: {"cmd": command},
    "shell_command": lambda command: {"command": command},
    "run_shell_command": lambda command: {"command": command},
}


class Call(NamedTuple):
    id: str
    tool: str
    arguments: Json


class Reply(NamedTuple):
    """One model answer, independent of the wire format."""

    serial: int
    input_tokens: int
    text: str
    calls: Sequence[Call] = ()


class Script:
    """Decides each reply and keeps the counters."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.lock = threading.Lock()
        self.requests = 0
        self.turns = 0

    def record(self, path: str, body: Json | None) -> int:
        """Count and log a request; return its serial number."""
        with self.lock:
            self.requests += 1
            if self.options.log:
                entry = {"request": self.requests, "path": path, "body": body}
                with open(self.options.log, "a", encoding="utf-8") as log:
                    log.write(json.dumps(entry) + "\n")
            return self.requests

    def reply(self, serial: int, body: Json) -> Reply:
        options = self.options
        tool = next((name for name in tool_names(body) if name in SHELL_TOOLS), None)
        if tool is None and not (options.tool and body.get("tools")):
            return Reply(serial, INPUT_TOKENS, SIDE_TEXT)
        with self.lock:
            self.turns += 1
            turn = self.turns
        if turn > options.turns:
            return Reply(serial, INPUT_TOKENS, CLOSING_TEXT)
        if options.tool:
            name, arguments = options.tool
        else:
            name = str(tool)
            command = options.command[(turn - 1) % len(options.command)]
            arguments = SHELL_TOOLS[name](command.replace("{n}", str(turn)))
        calls = [Call(f"call_{turn}_{n}", name, arguments) for n in range(options.calls)]
        return Reply(serial, options.input_tokens, options.text.replace("{n}", str(turn)), calls)


def tool_names(body: Json) -> Iterator[str]:
    """Yield the names of the tools a request offers, in any of the formats."""
    for tool in body.get("tools") or []:
        for declaration in tool.get("functionDeclarations") or [tool]:
            yield declaration.get("name")


def anthropic_message(reply: Reply, model: object) -> Json:
    content: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
    for call in reply.calls:
        content.append({"type": "tool_use", "id": call.id,
                        "name": call.tool, "input": call.arguments})
    return {
        "id": f"msg_{reply.serial:04}", "type": "message", "role": "assistant",
        "model": model, "content": content,
        "stop_reason": "tool_use" if reply.calls else "end_turn", "stop_sequence": None,
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": OUTPUT_TOKENS},
    }


def anthropic_events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "usage": message["usage"],
           "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None}}
    yield {"type": "message_stop"}


def responses_events(reply: Reply) -> Iterator[Json]:
    response_id = f"resp_{reply.serial:04}"
    yield {"type": "response.created", "response": {"id": response_id}}
    if reply.text:
        yield {"type": "response.output_item.done", "item": {
            "type": "message", "id": f"msg_{reply.serial:04}", "role": "assistant",
            "content": [{"type": "output_text", "text": reply.text}]}}
    for call in reply.calls:
        namespace, _, name = call.tool.rpartition(".")
        item = {"type": "function_call", "call_id": call.id,
                "name": name, "arguments": json.dumps(call.arguments)}
        if namespace:
            item["namespace"] = namespace
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": response_id, "usage": {
        "input_tokens": reply.input_tokens, "output_tokens": OUTPUT_TOKENS,
        "total_tokens": reply.input_tokens + OUTPUT_TOKENS}}}


def gemini_response(reply: Reply) -> Json:
    parts: list[Json] = [{"text": reply.text}] if reply.text else []
    for call in reply.calls:
        parts.append({"functionCall": {"name": call.tool, "args": call.arguments}})
    return {
        "candidates": [{"index": 0, "finishReason": "STOP",
                        "content": {"role": "model", "parts": parts}}],
        "usageMetadata": {"promptTokenCount": reply.input_tokens,
                          "candidatesTokenCount": OUTPUT_TOKENS,
                          "totalTokenCount": reply.input_tokens + OUTPUT_TOKENS},
    }


class Server(ThreadingHTTPServer):
    script: Script
    finished: threading.Event


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_POST(self) -> None:
        script = self.server.script
        path = self.path.split("?")[0]
        body = self.read_body()
        serial = script.record(path, body)
        if serial >= MAX_REQUESTS:
            self.server.finished.set()
        if body is None:
            self.send_json({"error": {"message": "expected a JSON object"}}, 400)
        elif script.options.fail:
            phrase = HTTPStatus(script.options.fail).phrase
            error = {"type": "api_error", "code": script.options.fail, "message": phrase}
            self.send_json({"type": "error", "error": error}, script.options.fail)
        elif path.endswith("/count_tokens"):
            self.send_json({"input_tokens": script.options.input_tokens})
        elif path.endswith(":countTokens"):
            self.send_json({"totalTokens": script.options.input_tokens})
        elif path.endswith("/messages"):
            message = anthropic_message(script.reply(serial, body), body.get("model"))
            if body.get("stream"):
                self.send_events(anthropic_events(message))
            else:
                self.send_json(message)
        elif path.endswith("/responses"):
            self.send_events(responses_events(script.reply(serial, body)))
        elif path.endswith(":streamGenerateContent"):
            self.send_events([gemini_response(script.reply(serial, body))])
        elif path.endswith(":generateContent"):
            self.send_json(gemini_response(script.reply(serial, body)))
        else:
            self.not_found()

    def not_found(self) -> None:
        self.send_json({"error": {"message": "no such route"}}, 404)

    do_GET = not_found

    def read_body(self) -> Json | None:
        """Return the request's JSON object, or None if it is not one."""
        try:
            length = int(self.headers.get("Content-Length", ""))
            if not 0 < length <= MAX_BODY_BYTES:
                return None
            body = json.loads(self.rfile.read(length))
        except ValueError:
            return None
        return body if isinstance(body, dict) else None

    def send_json(self, value: Json, status: int = 200) -> None:
        self.send_text(status, "application/json", json.dumps(value))

    def send_events(self, events: Iterable[Json]) -> None:
        frames = []
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            frames.append(f"{name}data: {json.dumps(event)}\n\n")
        self.send_text(200, "text/event-stream", "".join(frames))

    def send_text(self, status: int, content_type: str, text: str) -> None:
        data = text.encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # A halted client hangs up early.

    def log_message(self, format: str, *args: Any) -> None:
        pass


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--port-file", help="write the port here once listening")
    parser.add_argument("--turns", type=int, default=12, help="replies with a call, 0 to 30")
    parser.add_argument("--command", action="append", help="default: cat missing.txt")
    parser.add_argument("--tool", nargs=2, metavar=("NAME", "JSON"),
                        help="call this tool with these arguments instead")
    parser.add_argument("--calls", type=int, default=1, choices=range(1, 6),
                        help="identical calls per reply")
    parser.add_argument("--text", default="", help="assistant text before each call")
    parser.add_argument("--input-tokens", type=int, default=INPUT_TOKENS,
                        help="usage reported with each call; a large value provokes compaction")
    parser.add_argument("--fail", type=int, help="answer every request with this HTTP status")
    parser.add_argument("--log", help="append each request here as a JSON line")
    parser.add_argument("--lifetime", type=int, default=300, help="seconds, 1 to 3600")
    options = parser.parse_args()
    if not 0 <= options.turns <= MAX_TURNS:
        parser.error(f"--turns must be between 0 and {MAX_TURNS}")
    if not 1 <= options.lifetime <= 3600:
        parser.error("--lifetime must be between 1 and 3600")
    if options.tool:
        try:
            options.tool[1] = json.loads(options.tool[1])
        except ValueError as error:
            parser.error(f"--tool arguments are not JSON: {error}")
    options.command = options.command or ["cat missing.txt"]
    return options


def main() -> None:
    options = parse_options()
    server = Server(("127.0.0.1", options.port), Handler)
    server.script = Script(options)
    server.finished = threading.Event()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    if options.port_file:
        with open(options.port_file, "w", encoding="utf-8") as port_file:
            port_file.write(f"{server.server_port}\n")
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    try:
        server.finished.wait(options.lifetime)
    except KeyboardInterrupt:
        pass
    server.shutdown()


if __name__ == "__main__":
    main()
