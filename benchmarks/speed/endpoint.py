"""A stand-in for a chat completions server, in a process of its own.

It shares the machine with the tool being timed, so it works on bare sockets and searches a request's bytes without
parsing them.
"""

from __future__ import annotations

import asyncio
import json
import multiprocessing
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from multiprocessing.connection import Connection
from typing import Any

from .papers import EXTRACTION_PROMPT, RELEVANCE_PROMPT, RELEVANT_TOPIC

DELAY = 0.2
_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")
_FINDING = re.compile(rb"Cell (ZX\w+) reached an efficiency of (\d+\.\d)")
_LINE_NUMBER = re.compile(rb"\\n\[(\d+)\] ")


@dataclass(frozen=True)
class Endpoint:
    port: int

    def url(self, tool: str) -> str:
        return f"http://127.0.0.1:{self.port}/{tool}/v1"

    def take_counts(self) -> Counter[str]:
        """Requests for `screening` and `extraction`, and the `peak` in flight, since the last call."""
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", "/counts")
        counts = Counter(json.load(connection.getresponse()))
        connection.close()
        return counts


@contextmanager
def running_endpoint() -> Iterator[Endpoint]:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(sender,), daemon=True)
    process.start()
    sender.close()
    try:
        yield Endpoint(receiver.recv())
    finally:
        process.kill()
        process.join()


def _serve(sender: Connection) -> None:
    async def serve() -> None:
        tally = _Tally()
        server = await asyncio.get_running_loop().create_server(lambda: _Client(tally), "127.0.0.1", backlog=4096)
        sender.send(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(serve())


class _Tally:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.in_flight = 0


class _Client(asyncio.Protocol):
    def __init__(self, tally: _Tally) -> None:
        self.tally = tally
        self.received = b""

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if ended and len(body) >= (int(length[1]) if length else 0):
            self.received = b""
            self.handle(head.split()[1].split(b"/")[1].decode(), body)

    def handle(self, tool: str, body: bytes) -> None:
        if tool == "counts":
            self.send(self.tally.counts)
            self.tally.counts.clear()
        elif EXTRACTION_PROMPT.encode() in body:
            self.answer("extraction", _extraction(tool, body), len(body))
        elif RELEVANCE_PROMPT.encode() in body:
            self.answer("screening", _verdict(tool, body), len(body))
        else:  # A tool's look at the server's rate limits is free.
            self.send({})

    def answer(self, stage: str, content: object, size: int) -> None:
        tally = self.tally
        tally.in_flight += 1
        tally.counts[stage] += 1
        tally.counts["peak"] = max(tally.counts["peak"], tally.in_flight)
        asyncio.get_running_loop().call_later(DELAY, self.finish, _completion(content, size))

    def finish(self, completion: object) -> None:
        self.tally.in_flight -= 1
        self.send(completion)

    def send(self, content: object) -> None:
        body = json.dumps(content).encode()
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
        self.transport.write(head + body)


def _verdict(tool: str, body: bytes) -> object:
    relevant = RELEVANT_TOPIC.encode() in body
    if tool == "langextract":
        return {"extractions": [{"absorber": RELEVANT_TOPIC}] if relevant else []}
    return {"reason": "The abstract names the absorber that the authors used in their devices.", "relevant": relevant}


def _extraction(tool: str, body: bytes) -> object:
    entities: list[dict[str, object]] = []
    for finding in _FINDING.finditer(body):
        cell, efficiency = finding[1].decode(), float(finding[2])
        if tool == "langextract":
            entities.append({"cell": cell, "cell_attributes": {"efficiency": str(efficiency)}})
        elif tool == "sci-etl":
            line = _LINE_NUMBER.match(body, body.rfind(b"\\n[", 0, finding.start()))
            entities.append({"cell": cell, "efficiency": efficiency, "evidence": [int(line[1]) if line else 1]})
        else:
            entities.append({"cell": cell, "efficiency": efficiency})
    return {"extractions" if tool == "langextract" else "entities": entities}


def _completion(content: object, size: int) -> object:
    message = {"role": "assistant", "content": json.dumps(content)}
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 0,
        "model": "gpt-4o-mini",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": size // 4, "completion_tokens": 50, "total_tokens": size // 4 + 50},
    }
