"""The main job, and what a change makes it ask again."""

import json
import os
import shutil

import pytest
from scripted import completion, error
from workspace import CORPUS, EXTRACTION, paper_text


def test_a_folder_of_papers_becomes_a_table_with_quotes(project):
    project.add_papers(4)

    ran = project.run()

    assert ran.code == 0
    assert list(project.statuses().values()) == ["included", "excluded", "included", "excluded"]
    assert [(row["paper"], row["material"], row["efficiency"], row["quote"]) for row in project.table("entities")] == [
        ("p000.txt", "Mat0X", "10.5", "The Mat0X cell reached 10.5% under one sun."),
        ("p002.txt", "Mat2X", "12.5", "The Mat2X cell reached 12.5% under one sun."),
    ]
    assert ran.json["papers"] == {
        "total": 4,
        "included": 2,
        "excluded": 2,
        "pending": 0,
        "unreadable": 0,
        "duplicate": 0,
    }
    assert (ran.json["usage"]["requests"], ran.json["usage"]["cost"], ran.json["usage"]["saved"]) == (6, None, None)
    assert (
        json.loads((project.folder / "results/run.json").read_bytes())["stages"]["extraction"]["prompt"] == EXTRACTION
    )
    assert "entities.csv" in ran.err
    assert not any("p000" in json.dumps(seen.body) for seen in project.server.requests)


def test_a_rerun_asks_nothing_and_writes_the_same_bytes(project):
    project.add_papers(4)
    project.run()
    cold, _ = project.csv_bytes(), project.server.take()
    first = [json.loads(line) for line in (project.folder / "results/entities.jsonl").read_bytes().splitlines()]

    warm = project.cli("run", "--json")

    assert project.server.requests == []
    assert "the project's last" in warm.err
    assert project.csv_bytes() == cold
    assert (warm.json["cache"]["hit_rate"], warm.json["usage"]["input_tokens"]) == (1, 0)
    again = [json.loads(line) for line in (project.folder / "results/entities.jsonl").read_bytes().splitlines()]
    assert [row["from_cache"] for row in first + again] == [False, False, True, True]
    assert [row["cached_at"] for row in first] == [row["cached_at"] for row in again]


def test_editing_the_extraction_prompt_asks_extraction_alone(project):
    project.add_papers(4)
    project.run()
    project.server.take()
    project.write("prompts/extraction.md", EXTRACTION + "Only single junctions.")

    ran = project.run()

    assert [seen.is_extraction for seen in project.server.requests] == [True, True]
    assert ran.json["cache"]["miss_reasons"] == {"changed prompt": 2}


def test_new_content_under_an_old_name_size_and_time_asks_about_that_paper_alone(project):
    project.add_papers(4)
    project.run()
    project.server.take()
    path = project.folder / "papers/p002.txt"
    before = path.stat()
    path.write_text(paper_text(2).replace("12.5", "19.5"), encoding="utf-8")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    ran = project.run()

    assert len(project.server.requests) == 1
    assert project.table("entities")[1]["efficiency"] == "19.5"
    assert ran.json["cache"]["miss_reasons"] == {"changed paper": 1}


def test_moving_files_reordering_fields_and_runtime_settings_ask_nothing(project):
    project.add_papers(4)
    project.run()
    project.server.take()
    shutil.move(project.folder, moved := project.folder.with_name("elsewhere [é]"))
    project.folder = moved
    (moved / "papers/sub").mkdir()
    (moved / "papers/p000.txt").rename(moved / "papers/sub/renamed.txt")
    project.write(
        "prompts/extraction.md",
        "---\nfields:\n  efficiency: number\n  material: {required: true, type: text}\n---\nList each cell.\n",
    )
    project.write("sci-etl.yaml", "timeout: 7\nretries: 1\n")
    project.env |= {"SCI_ETL_API_KEY": "another-key", "PYTHONHASHSEED": "7"}

    assert project.run("--concurrency", 3).code == 0

    assert project.server.requests == []
    assert list(project.table("entities")[0])[:3] == ["paper", "efficiency", "material"]


@pytest.mark.parametrize(
    ("config", "arguments", "reason"),
    [
        ("", ["--model", "other"], "changed model"),
        ("temperature: 0.5", [], "changed settings"),
        ("options: {max_tokens: 900}", [], "changed settings"),
        ("options: {top_p: 0.5}", [], "changed settings"),
        ("", ["--variant", "b"], "changed settings"),
    ],
)
def test_a_setting_that_matters_misses_and_hits_again_when_changed_back(project, config, arguments, reason):
    project.add_papers(1)
    project.run()
    project.write("sci-etl.yaml", config)
    assert project.run(*arguments).json["cache"]["miss_reasons"] == {reason: 2}

    project.write("sci-etl.yaml", "")
    assert project.run().json["cache"]["misses"] == 0


def test_new_papers_and_changed_fields_are_named_as_the_reason(project):
    project.add_papers(1)
    project.run()
    project.add_papers(2)
    project.write("prompts/extraction.md", EXTRACTION.replace("  efficiency", "  area: number\n  efficiency"))

    project.run()

    assert project.stats()["last_run"]["miss_reasons"] == {"changed fields": 1, "new paper": 1}
    assert "extraction  changed fields (1)" in project.cli("cache", "stats").out


def test_a_paper_rejected_twice_is_pending_and_the_only_one_asked_again(project):
    project.add_papers(4)
    project.server.answer = lambda seen: "Hard to say." if "trial 1" in seen.paper else None

    ran = project.run()

    assert (ran.code, project.statuses()["p001.txt"], ran.json["cache"]["invalidations"]) == (1, "pending", 2)
    assert "p001.txt is pending" in ran.err
    assert sum(seen.is_repair for seen in project.server.take()) == 1
    rejections = project.cli("cache", "list", "--rejected", "--json").json
    assert [(item["paper"], item["text"], bool(item["reason"])) for item in rejections] == [
        ("p001.txt", "Hard to say.", True)
    ] * 2

    project.server.answer = lambda seen: None
    again = project.cli("run", "--json")

    assert (again.code, again.json["cache"]["miss_reasons"]) == (0, {"rejected before": 1})
    assert ["trial 1" in seen.paper for seen in project.server.requests] == [True]


def test_a_repaired_answer_is_stored_under_the_original_key(project):
    project.add_papers(1)
    project.server.answer = lambda seen: None if seen.is_repair else "{}"

    assert project.run().json["cache"]["invalidations"] == 2
    assert project.run().json["usage"]["requests"] == 0
    assert len(project.table("entities")) == 1


@pytest.mark.parametrize(
    "too_long",
    [
        error(400, "This model's maximum context length is 900", code="context_length_exceeded"),
        completion('{"entities": []}', "length"),
    ],
)
def test_a_chunk_that_is_too_long_is_split_once_and_for_all(project, too_long):
    project.add_papers(1, filler=300)
    project.server.answer = lambda seen: too_long if len(seen.paper) > 6000 else None

    assert project.run().code == 0
    sent = project.server.take()
    answered = [seen.paper for seen in sent if len(seen.paper) <= 6000]
    assert all(f"Sample {n} was" in "".join(answered) for n in range(300))
    assert len({seen.paper for seen in sent}) == len(sent)
    assert project.cli("cache", "count").out == f"{len(answered)}\n"

    assert project.run().json["cache"]["misses"] == 0
    assert project.server.requests == []
    assert len(project.table("entities")) == 1


def test_one_failing_chunk_is_named_and_is_all_that_the_rerun_asks(project):
    project.add_papers(1, filler=100)
    project.write("sci-etl.yaml", "chunk_chars: 2500\nretries: 0")
    project.server.answer = lambda seen: (
        error(500, "oops") if seen.is_extraction and "Sample 50 " in seen.paper else None
    )

    assert project.run().code == 1
    assert "part 2 of 3" in project.table("papers")[0]["reason"]
    assert project.table("entities") == []

    project.server.answer = lambda seen: None
    assert project.run().json["usage"]["requests"] == 1


def test_unreadable_and_duplicate_papers_get_a_status_and_cost_nothing(project):
    project.add_papers(1)
    project.write("papers/q-copy.txt", paper_text(0))
    project.write("papers/empty.pdf", "")
    project.write("papers/photo.jpg", "x")

    ran = project.run()

    assert project.statuses() == {"empty.pdf": "unreadable", "p000.txt": "included", "q-copy.txt": "duplicate"}
    assert (ran.code, ran.json["usage"]["requests"], ran.json["ignored"]) == (1, 2, {".jpg": 1})


def test_limit_and_screen_only_do_part_of_the_job_and_keep_complete_results(project):
    project.add_papers(6)
    project.run()
    whole = project.csv_bytes()

    limited = project.run("--limit", 2, "--screen-only", "--variant", "x")

    assert (limited.code, limited.json["usage"]["requests"]) == (0, 2)
    assert list(project.statuses()) == ["p000.txt", "p001.txt"]
    assert "the rest are left out" in limited.err
    (kept,) = (project.folder / "results/previous").iterdir()
    assert project.csv_bytes(kept) == whole


def test_a_second_screen_reads_full_texts_and_lists_records_that_lack_one(project):
    project.add_papers(3)
    project.write(
        "papers/records.csv", "title,abstract,doi\nA record,On solar cells. The Rec cell reached 9.5%.,10.1234/rec\n"
    )
    project.write("prompts/eligibility.md", "SECOND: exclude weak cells.")
    project.server.answer = lambda seen: (
        {"reason": "Weak.", "relevant": "12.5" in seen.paper} if "SECOND" in seen.system else None
    )

    assert project.run().code == 0

    assert [(row["status"], row["excluded_at"], row["read"]) for row in project.table("papers")] == [
        ("excluded", "eligibility", "full_text"),
        ("excluded", "relevance", "abstract"),
        ("included", "", "full_text"),
        ("included", "", "abstract"),
    ]
    assert [row["doi"] for row in project.table("needs_full_text")] == ["10.1234/rec"]
    assert [row["flags"] for row in project.table("entities")] == ["", "from an abstract"]


def test_raising_votes_pays_only_for_the_new_ones(project):
    project.add_papers(2)
    project.run()
    project.write(
        "prompts/relevance.md", "---\nvotes: 3\n---\n" + (project.folder / "prompts/relevance.md").read_text()
    )

    assert project.run().json["usage"]["requests"] == 4


def test_a_decision_overrules_the_model_and_the_paper_is_extracted(project):
    project.add_papers(2)
    project.write(
        "decisions.csv", "paper,decision,note\np001.txt,include,checked\np000.txt,exclude,\nghost.pdf,include,\n"
    )

    ran = project.run()

    assert project.statuses() == {"p000.txt": "excluded", "p001.txt": "included"}
    assert [row["material"] for row in project.table("entities")] == ["Mat1X"]
    assert "ghost.pdf matches no paper" in ran.err


def test_an_unreadable_file_can_be_excluded_but_including_it_does_not_settle_it(project):
    project.add_papers(1)
    project.write("papers/empty.pdf", "")
    project.write("decisions.csv", "paper,decision,note\nempty.pdf,include,\n")
    included = project.run()
    assert (included.code, project.statuses()["empty.pdf"]) == (1, "unreadable")
    assert "Included in decisions.csv, but not read. The file is empty" in included.err
    assert "matches no paper" not in included.err

    project.write("decisions.csv", "paper,decision,note\nEmpty.pdf,exclude,A poster\n")
    assert project.run().code == 0
    empty = project.table("papers")[0]
    assert (empty["status"], empty["reason"]) == ("excluded", "Excluded in decisions.csv: A poster")


def test_a_few_hits_among_many_misses_are_not_shown_as_none(project):
    project.add_papers(250)
    project.run("--screen-only", "--limit", 1)

    assert "1 hit (1%), 249 misses" in project.run("--screen-only", "--dry-run").err


def test_text_from_a_server_cannot_drive_the_terminal(project):
    project.add_papers(1)
    project.server.answer = lambda seen: error(400, "\x1b]0;owned\x07 [bold]no")

    ran = project.run()

    assert "\x1b" not in ran.err
    assert "[bold]no" in ran.err


def test_a_console_that_is_not_utf8_does_not_stop_a_command(project):
    project.write("papers/ünï 日本.txt", paper_text(0).replace("Study", "Étude 研究"))
    project.env |= {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"}

    commands = (project.run_arguments, ["read", "papers"], ["cache", "list"], ["cache", "stats"])
    assert [project.cli(*command).code for command in commands] == [0, 0, 0, 0]
    assert project.cli("read", "papers", "--json").json[0]["title"].startswith("Étude 研究")


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus")
def test_every_real_pdf_gets_a_status(project):
    pdfs = project.folder / "papers"
    shutil.copytree(
        CORPUS / "pdf",
        pdfs,
        ignore=shutil.ignore_patterns("scanned-[fl]*", "PMC12103844*"),
        copy_function=shutil.copyfile,
    )
    pdfs.chmod(0o755)

    counts = project.run().json["papers"]

    assert counts["total"] == len(list(pdfs.iterdir()))
    assert counts["pending"] == 0
    assert counts["included"] + counts["excluded"] >= counts["total"] - 3
