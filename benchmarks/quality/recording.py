"""Keeps each answer with what it cost, so that a measurement can be stopped, extended and scored again for free."""

import argparse
import hashlib
import json
import time
from pathlib import Path

import psutil

from sci_etl.llm.client import Answer
from sci_etl.llm.embedded.client import EmbeddedClient


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path, help="the folder that holds gold/ and exports/")
    parser.add_argument("--answers", type=Path, default=Path(".sci-etl/quality.jsonl"), help="where answers are kept")
    parser.add_argument("--part", choices=["tune", "report"], default="report")
    return parser


def cpu_seconds():
    """Of this process and its living children. Unlike the clock, it is not stretched by other programs."""
    me = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in [me, *me.children(recursive=True)])


class Recording:
    """`calls` lists the records of the questions asked so far, whether they were computed now or earlier."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self.path = path
        self.known = {record["key"]: record for record in map(json.loads, path.read_bytes().splitlines())}
        self.calls = []

    async def get(self, question, compute):
        key = hashlib.sha256(json.dumps(question).encode()).hexdigest()
        if key not in self.known:
            cpu, clock = cpu_seconds(), time.monotonic()
            answer = await compute()
            self.known[key] = {
                "key": key,
                "text": answer.text,
                "read": answer.usage.input_tokens - answer.usage.cached_tokens,
                "written": answer.usage.output_tokens,
                "cpu": cpu_seconds() - cpu,
                "clock": time.monotonic() - clock,
            }
            with self.path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(self.known[key]) + "\n")
        self.calls.append(self.known[key])
        return self.known[key]["text"]

    def cost(self, papers):
        read, written, cpu, clock = (
            sum(call[name] for call in self.calls) / papers for name in ("read", "written", "cpu", "clock")
        )
        return f"a paper: {read:.0f} tokens read, {written:.0f} written, {cpu:.1f} CPU s, {clock:.1f} s on the clock"


class RecordedClient:
    def __init__(self, recording):
        self.recording = recording
        self.inner = EmbeddedClient()
        self.model = self.inner.model

    async def complete(self, request):
        question = [self.model, request.system, request.prompt, request.schema, request.options]
        text = await self.recording.get(question, lambda: self.inner.complete(request))
        return Answer(text, value=request.check(text) if request.check else None)
