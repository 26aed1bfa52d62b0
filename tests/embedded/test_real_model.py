"""The pinned model itself. The first of these tests fetches it, into the folder that every run uses."""

import asyncio
import csv
import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import psutil
import pytest

from sci_etl.llm.client import Request
from sci_etl.llm.conversation import Conversation
from sci_etl.llm.embedded.client import EmbeddedClient
from sci_etl.llm.tools import tool

pytestmark = pytest.mark.model

SCI_ETL = os.environ.get("TESTED_COMMAND") or Path(sysconfig.get_path("scripts"), "sci-etl")
COLUMNS = ("paper", "material", "efficiency", "voltage", "source", "page")
TABLE = {
    ("antimony-selenide.txt", "Sb2Se3", "9.1", "", "this study", ""),
    ("kesterite.pdf", "CZTS", "7.6", "0.64", "this study", "1"),
    ("kesterite.pdf", "Ag-CZTS", "10.3", "0.72", "this study", "1"),
    ("organic-blend.md", "PM6:Y6", "15.2", "0.84", "this study", ""),
    ("organic-blend.md", "P3HT:PCBM", "4.1", "", "earlier work", ""),
    ("tin-perovskite.pdf", "FASnI3", "12.4", "0.81", "this study", "2"),
}
ENDLESS_ANSWER = """
import asyncio
from sci_etl.llm.client import Request
from sci_etl.llm.embedded.client import EmbeddedClient

async def main():
    client = EmbeddedClient()
    await client.complete(Request("Is water wet? Answer Yes or No.", probability=True))
    print("loaded", flush=True)
    await client.complete(Request("Count from 1 to 1000.", options={"ignore_eos": True}))

try:
    asyncio.run(main())
except KeyboardInterrupt:
    print("interrupted")
"""


def sci_etl(*arguments):
    return subprocess.check_output([SCI_ETL, *arguments])


def test_the_samples_give_the_right_table_and_a_rerun_needs_no_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sci_etl("init")
    first = json.loads(sci_etl("run", "--json"))
    table = Path("results/entities.csv").read_bytes()
    rows = list(csv.DictReader(table.decode("utf-8-sig").splitlines()))
    assert sorted(tuple(row[column] for column in COLUMNS) for row in rows) == sorted(TABLE)
    assert (first["papers"]["included"], first["papers"]["excluded"], first["unverified"]) == (4, 3, 0)

    monkeypatch.setenv("SCI_ETL_MODELS", str(tmp_path / "no models"))
    second = json.loads(sci_etl("run", "--json"))
    assert second["usage"]["requests"] == 0
    assert Path("results/entities.csv").read_bytes() == table
    assert not (tmp_path / "no models").exists()


def test_the_model_calls_a_tool_and_uses_its_result():
    @tool
    def shelf_of(sample: str) -> str:
        """Look up the shelf that a sample is on."""
        return f"{sample} is on shelf 417"

    async def ask():
        client = EmbeddedClient()
        request = Request("Use the tool to find the shelf of sample B.", tools=[shelf_of], options={"max_tokens": 60})
        try:
            return await Conversation(client).complete(request)
        finally:
            await client.aclose()

    answer = asyncio.run(ask())
    assert "417" in answer.text
    assert list(answer.changed_by) == ["shelf_of"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends Ctrl-C to a whole console")
def test_ctrl_c_in_the_middle_of_an_answer_stops_the_model_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ENDLESS_ANSWER], text=True, **pipes) as run:
        assert run.stdout.readline() == "loaded\n"
        (worker,) = psutil.Process(run.pid).children()
        time.sleep(1)
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=10) == ("interrupted\n", "")
    assert not worker.is_running()
