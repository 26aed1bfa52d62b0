"""One contract for every built-in backend, then what is particular to each."""

import json
import pickle
import sqlite3
from contextlib import closing

import diskcache
import pytest

from sci_etl import DiskBackend, MemoryBackend, RedisBackend, UsageError


@pytest.fixture(params=["disk", "memory", "redis"])
def backend(request, tmp_path):
    make = {
        "disk": lambda: DiskBackend(tmp_path / "cache"),
        "memory": MemoryBackend,
        "redis": lambda: RedisBackend(request.getfixturevalue("redis_server").url),
    }
    with make[request.param]() as opened:
        yield opened


def test_an_empty_backend_has_nothing(backend):
    backend.delete("absent")
    assert (backend.get("absent"), backend.count(), list(backend.scan()), backend.counts()) == (None, 0, [], {})


def test_bytes_come_back_as_they_were_set(backend):
    big = bytes(range(256)) * 1000
    backend.set("a", b"first")
    backend.set("a", big)
    backend.set("b", b"")
    backend.delete("b")

    assert (backend.get("a"), backend.get("b"), backend.count()) == (big, None, 1)
    assert backend.size() >= len(big)


def test_add_keeps_the_first_write(backend):
    backend.set("a", b"first")

    assert backend.add_many({"a": b"second", "b": b"new"}) == 1
    assert dict(backend.scan()) == {"a": b"first", "b": b"new"}


def test_notes_are_scanned_and_not_counted(backend):
    backend.add_many({"ab": b"1", "ac": b"2", "b": b"3", "~split:ab": b"4"})

    assert backend.count() == 3
    assert sorted(key for key, _ in backend.scan("a")) == ["ab", "ac"]
    assert dict(backend.scan("~split:")) == {"~split:ab": b"4"}
    assert list(backend.scan("*")) == []


def test_a_long_scan_sees_every_key_while_keys_are_deleted(backend):
    backend.add_many({f"k{number}": b"v" for number in range(6000)})
    seen = set()
    for key, _ in backend.scan():
        seen.add(key)
        if len(seen) == 3000:
            backend.delete_many(seen)

    assert (len(seen), backend.count()) == (6000, 3000)


def test_counters_add_up_and_clear_removes_everything(backend):
    backend.add_counts({"x": 1, "y": 2})
    backend.add_counts({"x": 4})
    backend.drop_counts(["y"])
    backend.set("a", b"1")
    assert backend.counts() == {"x": 5}

    backend.clear()

    assert (backend.counts(), backend.count(), backend.get("a")) == ({}, 0, None)
    backend.set("a", b"2")
    assert (backend.get("a"), backend.count()) == (b"2", 1)
    backend.delete("a")
    assert backend.count() == 0


def test_memory_drops_the_least_recently_used_and_says_so():
    backend = MemoryBackend(max_entries=2)
    backend.set("a", b"1")
    backend.set("b", b"2")
    backend.get("a")
    backend.set("c", b"3")

    assert (sorted(dict(backend.scan())), backend.dropped) == (["a", "c"], 1)


def test_redis_stays_within_its_prefix(redis_server):
    redis_server.client.set("someone-elses", "x")
    with RedisBackend.from_url(f"{redis_server.url}?prefix=mine") as mine, RedisBackend(redis_server.url) as other:
        mine.set("a", b"1")
        assert other.get("a") is None
        mine.clear()

    assert redis_server.client.keys() == [b"someone-elses"]


def test_redis_in_a_newer_format_is_refused(redis_server):
    redis_server.client.set("sci-etl:format", 2)

    with pytest.raises(UsageError, match="format 2"):
        RedisBackend(redis_server.url).clear()
    assert redis_server.client.get("sci-etl:format") == b"2"


def test_disk_never_evicts_for_size(tmp_path):
    diskcache.Cache(tmp_path, size_limit=1000).close()
    with DiskBackend(tmp_path) as backend:
        for number in range(30):
            backend.set(f"k{number}", bytes(50_000))

        assert backend.count() == 30
    assert not list(tmp_path.rglob("*.val"))


class _Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_disk_never_loads_a_pickle_or_removes_a_file_that_a_row_names(tmp_path):
    (bystander := tmp_path / "bystander").touch()
    with DiskBackend(tmp_path / "cache") as backend:
        backend.set("a", b"1")
        with closing(sqlite3.connect(tmp_path / "cache/cache.db")) as db, db:
            trap = pickle.dumps(_Trap(tmp_path / "sprung"))
            db.execute("UPDATE Cache SET mode = 4, value = ?, filename = '../bystander'", (trap,))

        assert backend.get("a") == b""
        assert list(backend.scan()) == [("a", b"")]
        backend.set("a", b"2")

    assert bystander.exists()
    assert not (tmp_path / "sprung").exists()


def test_a_folder_in_a_newer_format_is_refused_untouched(project):
    project.add_papers(1)
    project.run()
    folder = project.folder / ".sci-etl/cache"
    (folder / "format.json").write_text(json.dumps({"format": 2}))
    before = {path: path.read_bytes() for path in folder.iterdir()}

    for ran in (project.run(), project.cli("cache", "clear", "--yes"), project.cli("cache", "count")):
        assert (ran.code, "format 2" in ran.err) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
