"""A scripted model on loopback, which speaks the wire format of each agent program.

A script is a list of moves, one a request, of which the last repeats: `say` a text, `write` a file with
`content`, `read` a file, run `sh`, call any `tool` with `args`, or `fail` with a status and an `error`.
Any move may add `headers` to its answer.
"""

import json
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8642
"""Fixed, since every server has a network namespace to itself."""
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1000, 400, 50
"""Of each answer. The cached tokens are part of the input."""

ERRORS = {
    401: ("authentication_error", "The key is wrong."),
    429: ("rate_limit_error", "Slow down."),
    500: ("api_error", "Something broke."),
}
_TOOLS = {
    "claude": ("Bash", "Read", "Write", "file_path"),
    "gemini": ("run_shell_command", "read_file", "write_file", "file_path"),
    "opencode": ("bash", "read", "write", "filePath"),
    "pi": ("bash", "read", "write", "path"),
}


def address(agent):
    return f"http://127.0.0.1:{PORT}/{agent}"


def tool_call(agent, move):
    if "tool" in move:
        return move["tool"], move["args"]
    if agent == "codex":
        return "exec_command", {"cmd": _as_shell(move), "yield_time_ms": 30000}
    shell, read, write, path = _TOOLS[agent]
    if "sh" in move:
        return shell, {"command": move["sh"]} | ({} if agent == "pi" else {"description": "Run it"})
    if "read" in move:
        return read, {path: move["read"]}
    return write, {path: move["write"], "content": move["content"]}


def _as_shell(move):
    if "write" not in move:
        return move.get("sh") or f"cat {shlex.quote(move['read'])}"
    added = "".join(f"+{line}\n" for line in move["content"].splitlines())
    return f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {move['write']}\n{added}*** End Patch\nEND"


def messages(id, model, text, call):
    usage = {"input_tokens": INPUT_TOKENS - CACHED_TOKENS, "cache_read_input_tokens": CACHED_TOKENS}
    message = {"id": id, "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 0}}}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def responses(id, model, text, call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    if call:
        item = {"type": "function_call", "call_id": id, "name": call[0], "arguments": json.dumps(call[1])}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    yield {"type": "response.created", "response": {"id": id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id, "usage": usage}}


def generated_content(id, model, text, call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "cachedContentTokenCount": CACHED_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"responseId": id, "candidates": [candidate], "usageMetadata": usage}


def chat_completions(id, model, text, call):
    delta = {"role": "assistant", "content": text}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta["tool_calls"] = [{"index": 0, "id": id, "type": "function", "function": function}]
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "completion_tokens": OUTPUT_TOKENS,
    }
    chunk = {"id": id, "object": "chat.completion.chunk", "model": model}
    yield chunk | {"choices": [{"index": 0, "delta": delta}]}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    yield chunk | {"choices": [last], "usage": usage}


_FORMATS = {"claude": messages, "codex": responses, "gemini": generated_content}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        agent = self.path.split("/")[1]
        # A request without tools is the program's own business, such as a title.
        id, move = self.server.next_move(request) if request.get("tools") else ("aside", {"say": "ok"})
        if "fail" in move:
            kind, message = ERRORS.get(move["fail"], ERRORS[500])
            error = {"type": kind, "message": message} | move.get("error", {})
            error |= {"code": move["fail"]} if agent == "gemini" else {}
            body = json.dumps({"type": "error", "error": error})
            return self._send(
                move["fail"], {"Content-Type": "application/json"} | move.get("headers", {}), body
            )
        call = None if "say" in move else tool_call(agent, move)
        events = _FORMATS.get(agent, chat_completions)(id, request.get("model"), move.get("say"), call)
        named = [(f"event: {event['type']}\n" if "type" in event else "", event) for event in events]
        body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in named)
        return self._send(200, {"Content-Type": "text/event-stream"} | move.get("headers", {}), body)

    def _send(self, status, headers, body):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body.encode()))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


class ModelServer(ThreadingHTTPServer):
    """Plays `script.json` from a folder, and adds each request to `requests.jsonl` there."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", PORT), _Handler)
        self._moves = json.loads((folder / "script.json").read_text())
        self._log, self._lock = folder / "requests.jsonl", threading.Lock()

    def next_move(self, request):
        with self._lock, self._log.open("a") as log:
            print(json.dumps(request), file=log)
            return f"m{log.tell()}", self._moves.pop(0) if len(self._moves) > 1 else self._moves[0]
