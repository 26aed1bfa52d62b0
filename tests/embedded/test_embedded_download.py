import asyncio
import contextlib
import shutil
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from sci_etl.llm.client import Request
from sci_etl.llm.embedded.client import EmbeddedClient
from sci_etl.llm.embedded.download import fetch_pinned
from sci_etl.llm.embedded.weights import pinned_path
from sci_etl.llm.errors import EndpointError

FETCH_TOY = """
import pathlib, sys
from sci_etl.llm.embedded import download, weights
download.FILE_DIGESTS = {path.name: weights.sha256_of(path) for path in sorted(pathlib.Path(sys.argv[1]).iterdir())}
download.fetch_pinned(print, print)
"""
ASK = """
import asyncio
from sci_etl.llm.client import Request
from sci_etl.llm.embedded.client import EmbeddedClient
asyncio.run(EmbeddedClient().complete(Request("Hello")))
"""


def start(script, *arguments):
    return subprocess.Popen([sys.executable, "-c", script, *arguments], stdout=subprocess.PIPE, text=True)


def kept(models):
    return [path for path in models.iterdir() if path.suffix != ".lock"]


def test_two_runs_at_once_fetch_the_model_once_and_keep_one_file(hub, checkpoint, parrot, models):
    said = "".join(run.communicate()[0] for run in [start(FETCH_TOY, checkpoint), start(FETCH_TOY, checkpoint)])
    assert sorted(hub.fetched) == sorted(path.name for path in checkpoint.iterdir())
    assert kept(models) == [pinned_path()]
    assert pinned_path().read_bytes() == parrot.read_bytes()
    assert said.count("5.1 GB to download") == 1
    assert "Downloading the model" in said and "Converting the model 1477771200 1477771200" in said


def test_a_killed_download_leaves_no_model_and_keeps_its_whole_files(hub, checkpoint, parrot, models):
    hub.stall_on = "tokenizer.json"
    with start(FETCH_TOY, checkpoint) as run:
        assert hub.stalled.wait(60)
        run.kill()
    assert not pinned_path().exists()

    hub.stall_on = ""
    start(FETCH_TOY, checkpoint).communicate()
    assert hub.fetched.count("model.safetensors") == 1
    assert kept(models) == [pinned_path()]
    assert pinned_path().read_bytes() == parrot.read_bytes()


def test_the_worker_does_not_outlive_a_killed_run(hub):
    hub.stall_on = "config.json"
    with start(ASK) as run:
        assert hub.stalled.wait(60)
        worker = psutil.Process(run.pid).children(recursive=True)[-1]
        run.kill()
    psutil.wait_procs([worker], timeout=2)
    with contextlib.suppress(psutil.NoSuchProcess):
        assert worker.status() == psutil.STATUS_ZOMBIE


def test_other_weights_than_the_pinned_ones_are_refused(hub, caplog):
    caplog.set_level("INFO", "sci_etl")
    progress = []
    client = EmbeddedClient(on_progress=lambda *report: progress.append(report))
    with pytest.raises(EndpointError, match=r"config\.json arrived damaged"):
        asyncio.run(client.complete(Request("Hello")))
    assert not pinned_path().exists()
    assert "5.1 GB to download" in caplog.text
    assert progress[0][0] == "Downloading the model"


def test_a_refusal_by_the_hub_fails_every_waiting_request_with_its_cause(hub):
    async def ask_three():
        client = EmbeddedClient()
        return await asyncio.gather(*(client.complete(Request("Hello")) for _ in range(3)), return_exceptions=True)

    hub.status = 403
    (error,) = set(asyncio.run(ask_three()))
    assert isinstance(error, EndpointError)
    assert "403" in str(error) and "--model" in str(error)


def test_a_full_disk_is_found_before_the_download(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**9))
    with pytest.raises(EndpointError, match=r"needs 6\.5 GB of disk space, and 1\.0 GB is free.*SCI_ETL_MODELS"):
        fetch_pinned(print, print)
    assert not hub.fetched


def test_a_hub_that_is_down_is_asked_once_and_not_waited_for(hub):
    hub.status = 503
    with pytest.raises(EndpointError, match=r"503.*Check the network"):
        asyncio.run(EmbeddedClient().complete(Request("Hello")))
    assert hub.asked == 1
