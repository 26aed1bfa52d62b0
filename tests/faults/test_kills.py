"""Kills at random moments."""

import shutil
import time
from contextlib import suppress

import psutil
from workspace import wait_until


def kill_after(process, seconds):
    """Kill the run alone, and wait for its workers to follow."""
    children, deadline = set(), time.monotonic() + seconds
    with suppress(psutil.Error):
        while process.poll() is None and time.monotonic() < deadline:
            children.update(psutil.Process(process.pid).children(recursive=True))
            time.sleep(0.002)
    process.kill()
    assert "Traceback" not in process.communicate()[1]
    wait_until(lambda: not any(map(is_alive, children)), seconds=10)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_run_killed_at_any_moment_resumes_to_the_same_bytes(known, chance, rounds):
    for _ in range(rounds):
        shutil.rmtree(known.folder / ".sci-etl", ignore_errors=True)

        kill_after(known.start("run"), chance.uniform(0.1, 1) * known.seconds)

        assert all(content == known.right[name] for name, content in known.csv_bytes().items())
        ran = known.cli("run", "--json")
        assert (ran.code, ran.json["cache"]["faults"], known.csv_bytes()) == (0, 0, known.right)
        assert len(known.server.take()) <= known.needed + known.in_flight
        assert not (known.folder / "results/previous").exists()


def test_a_kill_while_results_are_written_leaves_whole_files_and_no_litter(known, chance, rounds):
    known.cli("run")
    results = known.folder / "results"
    names = set(results.iterdir())
    for _ in range(rounds):
        process = known.start("run")
        wait_until(lambda process=process: process.poll() is not None or set(results.iterdir()) != names)
        kill_after(process, chance.uniform(0, 0.03))

        assert known.csv_bytes() == known.right
        assert known.cli("run").code == 0
        assert set(results.iterdir()) == names


def test_a_cache_command_killed_at_any_moment_leaves_a_cache_that_works(known, chance, rounds):
    known.cli("run")
    started = time.monotonic()
    known.cli("cache", "export", "whole.jsonl")
    seconds = time.monotonic() - started
    whole = sorted((known.folder / "whole.jsonl").read_bytes().splitlines())
    known.server.take()
    for _ in range(rounds):
        command = chance.choice([["clear"], ["clear", "--stage", "relevance"], ["export", "whole.jsonl"]])
        kill_after(known.start("cache", *command), chance.uniform(0.5, 1.1) * seconds)
        assert sorted((known.folder / "whole.jsonl").read_bytes().splitlines()) == whole
        kill_after(known.start("cache", "import", "whole.jsonl"), chance.uniform(0.5, 1.5) * seconds)

        assert known.cli("cache", "import", "whole.jsonl").code == 0
        ran = known.cli("run", "--json")
        assert (ran.code, ran.json["cache"]["faults"], known.csv_bytes()) == (0, 0, known.right)
    assert known.server.requests == []
