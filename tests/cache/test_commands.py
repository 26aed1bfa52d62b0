"""Looking into the cache, trimming it and sharing it."""

import json
import os
import sys

import pytest
from workspace import EXTRACTION, Workspace, paper_text


@pytest.fixture
def filled(project):
    project.add_papers(4)
    project.write("sci-etl.yaml", "prices:\n  test-model: {input: 1000, output: 2000}\n")
    project.first = project.run().json
    return project


def count(project):
    return int(project.cli("cache", "count").out)


def test_stats_give_all_time_the_last_run_each_stage_and_the_savings(filled):
    filled.run()

    stats = filled.stats()

    expected = {"hits": 6, "misses": 6, "total_lookups": 12, "hit_rate": 0.5, "stores": 6, "entries": 6}
    expected |= {"invalidations": 0, "evictions": 0, "withheld": 0, "faults": 0, "ttl_seconds": None}
    assert {name: stats[name] for name in expected} == expected
    assert (stats["last_run"]["hit_rate"], stats["stages"]["extraction"]["hits"]) == (1, 2)
    usage = filled.first["usage"]
    assert stats["tokens_saved"] == usage["input_tokens"] + usage["output_tokens"]
    assert stats["cost_saved"] == pytest.approx(usage["cost"])
    lines = filled.cli("cache", "stats").out.splitlines()
    assert any(line.startswith("Last run") and "100%" in line for line in lines)
    assert max(map(len, lines)) <= 80


def test_an_entry_holds_the_answer_and_its_origin_but_no_prompt(filled):
    listed = filled.cli("cache", "list", "--json", "--stage", "extraction", "--paper", "p002.txt").json
    (entry,) = listed

    assert filled.cli("cache", "show", entry["key"][:12], "--json").json == entry
    assert (entry["model"], entry["sent"]) == ("test-model", {"temperature": 0, "response_format": "json_schema"})
    assert "Mat2X" in filled.cli("cache", "show", entry["key"]).out
    assert len(filled.cli("cache", "list").out.splitlines()) == 7
    assert filled.cli("cache", "show", "nothing").code == 2
    stored = b"".join(path.read_bytes() for path in (filled.folder / ".sci-etl/cache").iterdir())
    assert b"photovoltaic" not in stored
    assert b"under one sun" not in stored


def test_part_of_the_cache_can_be_cleared(filled):
    steps = [
        ("--older-than", "1d"),
        ("--model", "other"),
        ("--paper", "p000.txt"),
        ("--stage", "extraction"),
        ("--older-than", 0),
    ]
    left = []
    for step in steps:
        assert filled.cli("cache", "clear", *step).code == 0
        left.append(count(filled))

    assert left == [6, 6, 4, 3, 0]
    assert filled.stats()["evictions"] == 6
    assert filled.cli("cache", "clear", "--older-than", "2 months").code == 2


def test_a_full_clear_removes_all_that_is_ours_and_nothing_else(filled):
    mine = [filled.write(f".sci-etl/{folder}/notes.txt", "mine") for folder in ("cache", "text")]

    assert filled.cli("cache", "clear").code == 0

    assert (filled.stats()["entries"], filled.stats()["total_lookups"]) == (0, 0)
    assert all(path.exists() for path in mine)
    assert not any(b"Mat0X" in path.read_bytes() for path in (filled.folder / ".sci-etl").rglob("*") if path.is_file())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_clear_asks_first_on_a_terminal(filled):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n")

    ran = filled.cli("cache", "clear", stdin=terminal)

    assert "Remove 6 answers" in ran.err
    assert count(filled) == 6


def test_prune_drops_expired_answers_only_when_asked(filled):
    filled.cli("cache", "prune")
    assert count(filled) == 6
    filled.write("sci-etl.yaml", "cache: {ttl: 0}")
    assert (filled.stats()["ttl_seconds"], count(filled)) == (0, 6)

    filled.cli("cache", "prune")

    assert count(filled) == 0


def test_prune_unused_goes_by_the_last_complete_run(filled):
    filled.write("prompts/extraction.md", EXTRACTION + "Again.")
    filled.run()
    filled.run("--limit", 1)

    assert filled.cli("cache", "prune", "--unused").out.count("extraction") == 2
    assert count(filled) == 8
    filled.cli("cache", "prune", "--unused", "--yes")
    assert count(filled) == 6
    assert filled.run().json["cache"]["misses"] == 0


def test_a_colleague_replays_an_archive_offline_to_the_same_bytes(project, tmp_path):
    from scripted import Reply, error

    project.add_papers(2, filler=200)
    project.server.routes["GET", "/v1/models"] = lambda *_: Reply(
        {"data": [{"id": "test-model", "root": "org/weights"}]}
    )
    project.server.answer = lambda seen: error(400, "prompt is too long") if len(seen.paper) > 8000 else None
    project.run()
    archive = tmp_path / "answers.jsonl"
    project.cli("cache", "export", archive)
    project.server.close()
    colleague = Workspace(tmp_path / "colleague", project.server)
    colleague.add_papers(2, filler=200)

    assert "Added 4 answers" in colleague.cli("cache", "import", archive).err
    once = colleague.stats()
    assert "Added 0 answers" in colleague.cli("cache", "import", archive).err
    assert colleague.stats() == once
    assert colleague.run("--offline").code == 0
    assert colleague.csv_bytes() == project.csv_bytes()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda line: line[:-20], "line 6: this is not a whole cache entry"),
        (lambda line: line.replace("test-model", "best-model"), "line 6: the entry does not match its checksum"),
        (lambda line: "[1, 2]", "line 6"),
        (lambda line: json.dumps({**json.loads(line), "format": 2}), "format 2"),
    ],
)
def test_an_archive_with_one_bad_line_imports_nothing(filled, spoil, message):
    filled.cli("cache", "export", "a.jsonl")
    *good, last = (filled.folder / "a.jsonl").read_text().splitlines()
    filled.write("a.jsonl", "\r\n\r\n".join(good[:1]) + "\r\n" + "\r\n".join([*good[1:], spoil(last)]))

    ran = filled.cli("cache", "import", "a.jsonl", "--cache", "other")

    assert (ran.code, message in ran.err) == (2, True)
    assert filled.cli("cache", "count", "--cache", "other").out == "0\n"


def test_export_never_overwrites_a_file_that_is_not_an_archive(filled):
    assert filled.cli("cache", "export", "papers/p000.txt").code == 2
    assert (filled.folder / "papers/p000.txt").read_text() == paper_text(0)


def test_the_summary_and_export_name_papers_whose_answers_were_withheld(project):
    project.add_papers(2)
    personal = {"reason": "Ask a.b@example.org.", "relevant": False}
    project.server.answer = lambda seen: personal if "birds" in seen.paper else None

    ran = project.run()

    assert (ran.code, ran.json["cache"]["withheld"], ran.json["withheld_papers"]) == (0, 1, ["p001.txt"])
    assert "p001.txt" in ran.err
    assert "p001.txt" in project.cli("cache", "export", "a.jsonl").err
    assert project.run().json["cache"]["miss_reasons"] == {"withheld before": 1}


@pytest.mark.parametrize(
    ("file", "text", "arguments", "asked"),
    [
        ("sci-etl.yaml", "", ["--no-cache"], 6),
        ("sci-etl.yaml", "cache: {enabled: false}", [], 6),
        ("sci-etl.yaml", "", ["--ttl", 0], 6),
        ("sci-etl.yaml", "cache: {ttl: 0}", ["--ttl", 3600], 0),
        ("prompts/extraction.md", EXTRACTION.replace("fields:", "cache: false\nfields:"), [], 2),
    ],
)
def test_the_cache_can_be_turned_off_or_given_a_lifetime(filled, file, text, arguments, asked):
    filled.write(file, text)

    assert filled.run(*arguments).json["usage"]["requests"] == asked
    assert count(filled) == 6


def test_a_run_and_the_commands_work_on_redis(project, redis_server):
    project.add_papers(4)
    project.env["SCI_ETL_CACHE"] = redis_server.url
    project.run()

    assert project.run().json["cache"]["hit_rate"] == 1
    assert (project.stats()["hits"], project.stats()["last_run"]["misses"], count(project)) == (6, 0, 6)
    project.cli("cache", "clear")
    assert redis_server.client.keys() == []


def test_a_renamed_paper_is_cleared_by_its_new_name(filled):
    (filled.folder / "papers/p000.txt").rename(filled.folder / "papers/new.txt")
    filled.run()

    assert "Removed 2 answers" in filled.cli("cache", "clear", "--paper", "new.txt").err
