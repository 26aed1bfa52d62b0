"""A project folder, and the real command run in it."""

import csv
import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

REPO = Path(__file__).parents[1]
CORPUS = REPO.parent / "shared" / "corpus"
COMMAND = [sys.executable, "-P", "-m", "sci_etl"]

RELEVANCE = "Include papers that measure a photovoltaic device.\n"
EXTRACTION = """---
fields:
  material: {type: text, required: true}
  efficiency: number
---
List each cell.
"""


def paper_text(number, *, relevant=True, filler=0):
    topic = "solar cells" if relevant else "garden birds"
    body = " ".join(f"Sample {n} was annealed in the dark and then measured twice." for n in range(filler))
    return (
        f"Study number {number} of {topic}\n\nAbstract\n\nWe report on {topic} in trial {number}.\n\n"
        f"Results\n\nThe Mat{number}X cell reached {10 + number % 80}.5% under one sun. {body}\n"
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Workspace:
    def __init__(self, folder, server):
        self.folder, self.server = folder, server
        self.env = {}
        self.write("prompts/relevance.md", RELEVANCE)
        self.write("prompts/extraction.md", EXTRACTION)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def add_papers(self, count, *, filler=0):
        """The even ones are relevant."""
        for number in range(count):
            self.write(f"papers/p{number:03}.txt", paper_text(number, relevant=number % 2 == 0, filler=filler))

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **self.env},
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
            encoding="utf-8",
        )

    def finish(self, process):
        try:
            out, err = process.communicate(timeout=300)
        finally:
            process.kill()
        assert "Traceback" not in err, err
        return Ran(process.returncode, out, err)

    def cli(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    @property
    def run_arguments(self):
        return ["run", "--base-url", self.server.url, "--model", "test-model", "--json"]

    def run(self, *arguments, **options):
        return self.cli(*self.run_arguments, *arguments, **options)

    def stats(self, *arguments):
        return self.cli("cache", "stats", "--json", *arguments).json

    def table(self, name, out="results"):
        with (self.folder / out / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def statuses(self):
        return {row["paper"]: row["status"] for row in self.table("papers")}

    def csv_bytes(self, out="results"):
        return {path.name: path.read_bytes() for path in sorted((self.folder / out).glob("*.csv"))}

    def everything_written(self):
        """The bytes of every file that sci-etl wrote."""
        files = [path for name in (".sci-etl", "results") for path in (self.folder / name).rglob("*")]
        return b"".join(path.read_bytes() for path in files if path.is_file())
