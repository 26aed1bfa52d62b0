"""Whatever is wrong with the cache, the run ends with the right table."""

import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest
from scripted import HANG
from workspace import Workspace, free_port, wait_until


@pytest.fixture
def filled(project):
    project.add_papers(60)
    project.run()
    project.right, project.db = project.csv_bytes(), project.folder / ".sci-etl/cache/cache.db"
    shutil.rmtree(project.folder / "results")
    return project


def assert_right(project, ran):
    assert (ran.code, project.csv_bytes()) == (0, project.right)
    assert ran.json["cache"]["faults"] > 0
    assert 1 <= ran.err.count("LLM cache") <= 3


@pytest.mark.parametrize(
    ("spoil", "least_saved"),
    [
        (lambda data: b"not a database" * 500, 0),
        (lambda data: data[: len(data) * 2 // 3], 20),
        (lambda data: data[:50], 0),
    ],
    ids=["overwritten", "truncated", "a stub"],
)
def test_a_corrupt_store_is_set_aside_and_caching_resumes(filled, spoil, least_saved):
    filled.db.write_bytes(spoiled := spoil(filled.db.read_bytes()))

    ran = filled.run()

    assert_right(filled, ran)
    assert ran.json["cache"]["hits"] >= least_saved
    assert [path.read_bytes() for path in filled.db.parent.glob("damaged-*/cache.db")] == [spoiled]
    assert filled.run().json["cache"]["misses"] == 0


def test_a_corrupt_store_can_be_cleared_and_a_look_at_it_changes_nothing(filled):
    filled.db.write_bytes(b"not a database" * 500)

    looked = filled.cli("cache", "stats")
    assert (looked.code, "corrupt" in looked.err) == (2, True)
    assert filled.db.read_bytes().startswith(b"not a")
    assert filled.cli("cache", "clear", "--yes").code == 0
    assert filled.cli("cache", "count").out == "0\n"


def test_a_changed_byte_costs_that_answer_alone(filled):
    filled.db.write_bytes(filled.db.read_bytes().replace(b"12.5", b"92.5"))

    ran = filled.run()

    assert_right(filled, ran)
    assert ran.json["usage"]["requests"] == 1
    assert filled.run().json["cache"]["faults"] == 0


def test_a_locked_store_still_gives_its_hits(filled):
    filled.cli("cache", "clear", "--stage", "extraction")
    with closing(sqlite3.connect(filled.db, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        ran = filled.run()

    assert_right(filled, ran)
    assert ran.json["cache"]["hits"] == 60


def test_a_cache_folder_that_cannot_be_made_is_warned_of_once(filled):
    ran = filled.run("--cache", "prompts/relevance.md/cache")

    assert_right(filled, ran)
    assert ran.err.count("not being saved") == 1


def run_with_mount(project, mount, *arguments):
    """Run with a mount of the test's own, since root passes over permissions."""
    from workspace import COMMAND, Ran

    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    command = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        f'{mount} && exec "$@"',
        "sh",
        *COMMAND,
        *project.run_arguments,
        *arguments,
    ]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)


def test_a_read_only_state_folder_still_gives_its_hits(filled):
    ran = run_with_mount(filled, "mount --bind .sci-etl .sci-etl && mount -o remount,bind,ro .sci-etl")

    assert_right(filled, ran)
    assert ran.json["cache"]["hits"] == 90


@pytest.mark.parametrize("size", ["8k", "200k"])
def test_a_full_disk_under_the_state_folder_costs_no_row(filled, size):
    assert_right(filled, run_with_mount(filled, f"mount -t tmpfs -o size={size} none .sci-etl"))


def test_a_full_disk_under_the_results_loses_no_answer(filled):
    (filled.folder / "results").mkdir()

    ran = run_with_mount(filled, "mount -t tmpfs -o size=16k none results", "--variant", "new")

    assert (ran.code, "disk is full" in ran.err) == (2, True)
    assert filled.cli("run", "--json").json["usage"]["requests"] == 0
    assert filled.csv_bytes() == filled.right


def test_redis_that_is_down_or_silent_is_no_obstacle(filled):
    down = f"redis://:hunter2pass@127.0.0.1:{free_port()}"
    ran = filled.run("--cache", down)
    assert_right(filled, ran)
    looked = filled.cli("cache", "count", "--cache", down)
    assert (looked.code, "hunter2pass" in ran.err + looked.err) == (2, False)

    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert_right(filled, filled.run("--cache", f"redis://127.0.0.1:{silent.getsockname()[1]}"))


def test_four_processes_on_one_cache_lose_no_answer_and_no_count(tmp_path, server):
    projects = [Workspace(tmp_path / str(number), server) for number in range(4)]
    for project in projects:
        project.add_papers(40)
    shared = ("--cache", tmp_path / "shared")
    started = [p.start(*p.run_arguments, *shared, "--variant", n // 2) for n, p in enumerate(projects)]
    runs = [project.finish(process).json["cache"] for project, process in zip(projects, started, strict=True)]

    stats = projects[0].stats(*shared)
    assert (stats["entries"], stats["stores"], stats["total_lookups"], stats["faults"]) == (120, 120, 240, 0)
    assert stats["misses"] == sum(run["misses"] for run in runs) == len(server.requests)


def test_stats_can_be_read_while_a_run_is_going(project):
    project.add_papers(4)
    project.server.answer = lambda seen: HANG if seen.is_extraction else None
    process = project.start(*project.run_arguments)
    try:
        wait_until(lambda: project.stats()["misses"] == 6)
        assert project.stats()["entries"] == 4
    finally:
        process.kill()
        process.communicate()
