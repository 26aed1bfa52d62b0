"""An OpenAI-compatible server on loopback whose replies a test can script."""

import json
import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """A raw HTTP reply. `body` is bytes, or anything that JSON can hold."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


DROP, HANG, TRICKLE = "drop the connection", "never reply", "send blank lines for ever"


@dataclass
class Seen:
    """A request as the server saw it."""

    body: dict
    headers: dict
    path: str
    at: float = field(default_factory=time.monotonic)

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def paper(self):
        return next(message["content"] for message in self.body["messages"] if message["role"] == "user")

    @property
    def is_extraction(self):
        return "entities" in self.system

    @property
    def is_repair(self):
        return "can't be used" in str(self.body["messages"][-1]["content"])


def completion(content, finish="stop", usage=None, **message):
    choice = {"finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    return Reply({"choices": [choice], **({"usage": usage} if usage else {})})


def error(status, message, headers=None, **details):
    return Reply({"error": {"message": message, **details}}, status, headers or {})


def tool_call(name, **arguments):
    call = {"id": "call-1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return completion(None, "tool_calls", tool_calls=[call])


def right_answer(seen):
    """Papers that say "solar" are relevant, and each "The X cell reached N%" is an entity."""
    if not seen.is_extraction:
        return {"reason": "It says so." if "solar" in seen.paper else "Off topic.", "relevant": "solar" in seen.paper}
    found = re.findall(r"^\[(\d+)\] .*?The (\S+) cell reached ([\d.]+)%", seen.paper, re.M)
    return {
        "entities": [{"material": name, "efficiency": float(n), "evidence": [int(line)]} for line, name, n in found]
    }


class ScriptedServer:
    """`answer(seen)` gives a dict, the model's text, a `Reply`, or a fault. None means the right answer."""

    def __init__(self, tls=None):
        self.requests = []
        self.answer = lambda seen: None
        self.routes = {}
        """Other endpoints: {(method, path pattern): function(handler, body bytes, *groups) -> Reply}"""
        self.delay = 0
        self.tls = tls
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.port = self._http.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def take(self):
        """Return the requests since the last call."""
        taken, self.requests = self.requests, []
        return taken

    def reply_to(self, seen):
        answer = self.answer(seen)
        if isinstance(answer, Reply) or answer in (DROP, HANG, TRICKLE):
            return answer
        answer = right_answer(seen) if answer is None else answer
        text = answer if isinstance(answer, str) else json.dumps(answer)
        tokens = {"prompt_tokens": len(json.dumps(seen.body["messages"])) // 4, "completion_tokens": len(text) // 4}
        return completion(text, usage=tokens)

    def close(self):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        with suppress(OSError):
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_CONNECT(self):
        """As a proxy, it stands in for whatever host is asked for, and connects to none."""
        self.send_response(200)
        self.end_headers()
        self.request = self.server.owner.tls.wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False

    def do_GET(self):
        self._route(b"")

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        content = self.rfile.read(length)
        if len(content) < length:
            return
        if "/chat/completions" not in self.path:
            self._route(content)
            return
        owner = self.server.owner
        seen = Seen(json.loads(content), {name.lower(): value for name, value in self.headers.items()}, self.path)
        with owner.lock:
            owner.requests.append(seen)
            owner.in_flight += 1
            owner.most_in_flight = max(owner.most_in_flight, owner.in_flight)
        reply = owner.reply_to(seen)
        if isinstance(reply, Reply) and reply.status == 200:
            time.sleep(owner.delay)
        with owner.lock:
            owner.in_flight -= 1
        self._send(reply)

    def _route(self, content):
        for (method, pattern), function in self.server.owner.routes.items():
            if method == self.command and (match := re.fullmatch(pattern, self.path.partition("?")[0])):
                self._send(function(self, content, *match.groups()))
                return
        self._send(error(404, "no such path"))

    def _send(self, reply):
        closing = self.server.owner.closing
        if isinstance(reply, Reply):
            content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(content), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)
            return
        if reply == HANG:
            closing.wait(120)
        if reply == TRICKLE:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            while not closing.wait(0.05):
                self.wfile.write(b"1\r\n\n\r\n")
        self.close_connection = True
        self.connection.shutdown(socket.SHUT_RDWR)
