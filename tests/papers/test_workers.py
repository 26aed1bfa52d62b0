import asyncio
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from papers.cataloguing import gather, texts, write
from workspace import wait_until

from sci_etl.papers import limits
from sci_etl.papers.catalog import Catalog

# Workers start with this, and so read .ris files with a reader that does what the file says.
SITE = """
import os, re, sys, time, types

def read(path):
    from sci_etl.papers.document import Document
    from sci_etl.papers.progress import tick
    order = path.read_text()
    print("noise")
    if order == "crash" and not os.environ.get("MENDED"):
        os._exit(139)
    if order == "hang":
        path.with_suffix(".tmp").write_text(str(os.getpid()))
        path.with_suffix(".tmp").rename(path.with_suffix(".pid"))
        re.match("(a*)*b", "a" * 99)
    if order == "raise":
        raise KeyError("odd")
    for _ in range(16 if order == "slow" else 0):
        time.sleep(0.25)
        tick()
    yield Document(title=order)

sys.modules["sci_etl.papers.readers.ris"] = types.SimpleNamespace(read=read)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "site", {"sitecustomize.py": SITE})))
    return tmp_path / "in"


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_crash_or_an_error_costs_one_file_and_a_crash_is_not_remembered(folder, tmp_path, monkeypatch):
    write(folder, {"a.ris": "crash", "b.ris": "raise", "c.ris": "fine"})
    with Catalog([folder], store=tmp_path / "store") as catalog:
        assert [study.kept.id for study in gather(catalog)] == ["c.ris"]
        crashed, raised = catalog.unreadable
    assert "crashed" in crashed.reason
    assert "KeyError" in raised.reason
    monkeypatch.setenv("MENDED", "1")
    assert list(texts(folder, store=tmp_path / "store")) == ["a.ris", "c.ris"]


def test_the_time_limit_stops_a_hung_reader_but_not_one_that_makes_progress(folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STALL_SECONDS", 3)
    with Catalog([write(folder, {"a.ris": "hang", "b.ris": "slow"})]) as catalog:
        assert [study.kept.id for study in gather(catalog)] == ["b.ris"]
        assert "no progress for 3 seconds" in catalog.unreadable[0].reason


def test_cancelling_ends_a_hung_worker_and_earlier_papers_were_not_held_up(folder):
    async def cancel(catalog):
        studies = catalog.studies()
        first = await anext(studies)
        waiting = asyncio.ensure_future(anext(studies))
        await asyncio.to_thread(wait_until, (folder / "b.pid").exists)
        waiting.cancel()
        await asyncio.wait([waiting])
        return first

    with Catalog([write(folder, {"a.txt": "It grew.", "b.ris": "hang"})]) as catalog:
        assert asyncio.run(cancel(catalog)).final
        assert is_gone(int((folder / "b.pid").read_text()))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a hung interpreter ends at its own time limit")
def test_a_hung_worker_ignores_ctrl_c_and_dies_with_its_parent(folder, tmp_path):
    write(folder, {"a.ris": "hang"})
    script = f"import pathlib, sci_etl.papers.catalog as c; list(c.read_papers([pathlib.Path({str(folder)!r})]))"
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)}) as parent:
        try:
            wait_until((folder / "a.pid").exists)
            worker = int((folder / "a.pid").read_text())
            os.kill(worker, signal.SIGINT)
            time.sleep(0.2)
            assert not is_gone(worker)
        finally:
            parent.kill()
    wait_until(lambda: is_gone(worker))


def test_an_unguarded_script_works_and_workers_import_nothing_from_its_folder(tmp_path):
    script = "import pathlib, sci_etl.papers.catalog as c\nprint(next(c.read_papers([pathlib.Path('a.csv')])).title)"
    write(tmp_path, {"script.py": script, "csv.py": "raise SystemExit", "a.csv": "title\nOak\n"})
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "Oak\n"
