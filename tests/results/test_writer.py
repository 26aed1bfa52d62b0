import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from sci_etl.errors import UsageError
from sci_etl.results.folder import FILES
from sci_etl.results.outcome import Outcome
from sci_etl.results.writer import check_folder
from sci_etl.stages.findings import Row


def included(paper="a.pdf", material="MAPbI3", **details):
    rows = [Row({"efficiency": 18.2, "material": material}, "It reached 18.2%.", 3, "Results")]
    return Outcome(paper, "included", "On topic.", **{"rows": rows, "has_full_text": True, **details})


def with_values(*values):
    return [included(rows=[Row(row) for row in values])]


PENDING = Outcome("z.pdf", "pending", "No answer.")


def contents(folder):
    return {name: (folder / name).read_bytes() for name in FILES}


def litter(folder):
    return {path.name for path in folder.iterdir()} - {*FILES, ".lock", "previous"}


def test_the_tables_have_the_documented_columns_in_order(write, read_csv):
    bad = Row({"material": "Si", "efficiency": "high"}, problem="efficiency is not a number")
    folder = write([included(unverified=[bad], flags=["votes disagree"])]).folder

    [paper] = read_csv(folder / "papers.csv")
    assert ",".join(paper).startswith("paper,title,doi,status,reason,excluded_at,read,entities,flags,")
    assert (paper["entities"], paper["unverified"], paper["flags"]) == ("1", "1", "votes disagree")
    assert (folder / "entities.csv").read_bytes() == (
        b"\xef\xbb\xbfpaper,material,efficiency,quote,page,section,flags\r\n"
        b"a.pdf,MAPbI3,18.2,It reached 18.2%.,3,Results,\r\n"
    )
    assert list(read_csv(folder / "unverified.csv")[0].items())[-1] == ("problem", "efficiency is not a number")
    assert json.loads((folder / "run.json").read_bytes())["stages"]["relevance"]["prompt"] == "Solar cells."
    assert not litter(folder)


def test_only_the_jsonl_tells_a_hit_from_a_miss(write):
    when = datetime(2027, 1, 2, tzinfo=UTC)
    values = {"material": "=Si", "efficiency": 20}
    cold = write([included(rows=[Row(values, key="k")], path="/x/a.pdf")], "cold").folder
    hit = Row(values, from_cache=True, cached_at=when, key="k")
    warm = write([included(rows=[hit], path="/y/a.pdf", from_cache=True)], "warm").folder

    for name in ("papers.csv", "entities.csv", "unverified.csv", "needs_full_text.csv", "included.ris"):
        assert (cold / name).read_bytes() == (warm / name).read_bytes()
    entity = json.loads((warm / "entities.jsonl").read_bytes())
    assert entity.items() >= {**values, "from_cache": True, "cached_at": when.isoformat(), "key": "k"}.items()


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "＝1", "-", "-1-1"])
def test_text_that_a_spreadsheet_would_run_is_inert_in_every_column(write, read_csv, text):
    row = Row({text: text}, quote=text, section=text, flags=[text], problem=text)
    outcome = Outcome(text, "included", text, text, text, flags=[text], rows=[row], unverified=[row])
    folder = write([outcome], fields={}).folder

    for name in ("papers.csv", "entities.csv", "unverified.csv", "needs_full_text.csv"):
        [line] = read_csv(folder / name)
        assert text not in [*line, *line.values()]
        assert line["paper"] == f"'{text}"


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (-0.68, "-0.68"),
        ("-3", "-3"),
        (-1.2e-7, "-1.2e-07"),
        (True, "true"),
        (None, ""),
        (10**30, "1" + "0" * 30),
        (["é", 1], '["é",1]'),
        ('µ, "q"\r\nnext', 'µ, "q"\r\nnext'),
    ],
)
def test_values_read_back_as_they_were(write, read_csv, value, cell):
    folder = write(with_values({"v": value}), fields={}).folder

    assert [row["v"] for row in read_csv(folder / "entities.csv")] == [cell]
    assert json.loads((folder / "entities.jsonl").read_bytes())["v"] == value


@pytest.mark.parametrize("text", ["x" * 40_000, "𝛼" * 20_000])
def test_a_cell_too_long_for_excel_says_where_the_rest_is(write, read_csv, text):
    folder = write(with_values({"material": text})).folder

    cell = read_csv(folder / "entities.csv")[0]["material"]
    assert len(cell.encode("utf-16-le")) // 2 <= 32_767
    assert cell.endswith("more characters are in report.html]")
    assert text in (folder / "report.html").read_text(encoding="utf-8")


def test_a_file_name_with_stray_bytes_is_written(write, read_csv):
    folder = write([included("caf\udce9.pdf"), included("caf\udce8.pdf")]).folder

    assert len({row["paper"] for row in read_csv(folder / "papers.csv")}) == 2


def test_without_fields_keys_become_columns_and_none_hides_ours(write, read_csv):
    folder = write(with_values({"b": 1, "page": "xii"}, {"a": 2, "field_page": 3, "Quote": 4}), fields={}).folder

    first, _ = read_csv(folder / "entities.csv")
    assert ",".join(first) == "paper,b,field_field_page,a,field_page,field_Quote,quote,page,section,flags"
    assert first["field_field_page"] == "xii"


def test_included_papers_go_to_the_ris_file_and_those_without_text_are_listed(write, read_csv):
    record = included("e.ris#1", title="Título", doi="10.1000/x", year=2020, has_full_text=False)
    folder = write([included(), record, Outcome("e.ris#2", "excluded", "No.")]).folder

    assert read_csv(folder / "needs_full_text.csv") == [
        {"paper": "e.ris#1", "title": "Título", "doi": "10.1000/x", "year": "2020"}
    ]
    lines = (folder / "included.ris").read_text(encoding="utf-8").splitlines()
    assert lines.count("TY  - JOUR") == lines.count("ER  - ") == 2
    assert {"TI  - Título", "DO  - 10.1000/x", "PY  - 2020", "AU  - Author B", "AB  - One. ER  -  Two."} <= set(lines)


@pytest.mark.parametrize(
    "outcomes",
    [
        [PENDING],
        [Outcome("a.pdf", "unreadable", "Empty.")],
        [Outcome("a.pdf", "excluded", "Mine.", decided=True), Outcome("b.pdf", "duplicate", "Same."), PENDING],
    ],
)
def test_a_run_that_settles_nothing_leaves_earlier_results_alone(write, outcomes):
    before = contents(write([included()]).folder)

    again = write(outcomes)

    assert (again.written, again.kept, contents(again.folder)) == (False, None, before)
    assert write(outcomes, "fresh").written


@pytest.mark.parametrize(("extra", "partial"), [([PENDING], False), ([], True)])
def test_complete_results_are_kept_when_partial_ones_replace_them(write, extra, partial):
    before = contents(write([included()]).folder)

    second = write([included(material="Si"), *extra], partial=partial)

    assert second.kept.parent == second.folder / "previous"
    assert contents(second.kept) == before
    assert write([included(), *extra], partial=partial).kept is None
    assert write([included()]).kept is None
    assert write([included(material="Si")]).kept is None


@pytest.mark.parametrize("name", FILES)
def test_a_file_edited_by_hand_is_kept(write, name):
    folder = write([included()]).folder
    kept = []
    for note in (b"mine", b"mine too"):
        edited = (folder / name).read_bytes().replace(b"Solar", note) + note * (name != "run.json")
        (folder / name).write_bytes(edited)
        kept.append((write([included()]).kept, edited))

    assert all((where / name).read_bytes() == edited for where, edited in kept)


@pytest.mark.parametrize(
    ("name", "content"), [("papers.csv", "mine"), ("run.json", "[]"), ("run.json", '{"papers": 1}')]
)
def test_a_file_of_the_same_name_that_we_never_wrote_is_kept(write, tmp_path, name, content):
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / name).write_text(content)
    (tmp_path / "results" / "notes.txt").write_text("notes")

    result = write([included()], partial=True)

    assert (result.kept / name).read_text() == content
    assert (result.folder / "notes.txt").read_text() == "notes"


def test_a_deleted_file_is_no_edit(write):
    (write([included()]).folder / "report.html").unlink()

    assert write([included()]).kept is None


DYING_WRITER = """
import os, pathlib, sys, types
from sci_etl.results.outcome import Outcome
from sci_etl.results.writer import write_results

moves = iter(range(int(sys.argv[2])))
sys.addaudithook(lambda event, _: event == "os.rename" and next(moves, None) is None and os._exit(9))
citation = types.SimpleNamespace(authors=[], journal="", abstract="")
outcomes = [Outcome(f"killed-{sys.argv[2]}.pdf", "included", "Yes.")]
write_results(pathlib.Path(sys.argv[1]), outcomes, {}, fields=["x"], citations=lambda _: citation)
"""


def die_after(moves, folder):
    assert subprocess.run([sys.executable, "-c", DYING_WRITER, folder, str(moves)]).returncode == 9


@pytest.mark.parametrize("kills", [[0], [1], [4], [8], [3, 2], [6, 5]])
def test_a_kill_between_two_files_leaves_no_litter_and_is_no_hand_edit(write, kills):
    folder = write([included()]).folder
    before = contents(folder)
    for moves in kills:
        die_after(moves, folder)

    assert write([included()]).kept is None
    assert contents(folder) == before
    assert not litter(folder)


@pytest.mark.parametrize("name", ["papers.csv", "included.ris"])
def test_an_edit_made_after_a_kill_is_kept(write, name):
    folder = write([included()]).folder
    die_after(3, folder)
    (folder / name).write_text("mine")

    assert (write([included()]).kept / name).read_text() == "mine"


def test_runs_that_write_together_leave_one_whole_set(write, read_csv):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda run: write([included(f"{run}.pdf")] * 500), range(3)))

    folder = results[0].folder
    assert [result.kept for result in results] == [None] * 3
    assert len({row["paper"] for name in ("papers.csv", "entities.csv") for row in read_csv(folder / name)}) == 1


def test_a_full_disk_leaves_the_old_results(write):
    def fail(outcome):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    folder = write([included()]).folder
    before = contents(folder)

    with pytest.raises(UsageError, match="disk is full"):
        write([included(material="Si")], citations=fail)
    assert contents(folder) == before
    assert not litter(folder)


def test_a_file_open_in_excel_is_named_and_nothing_is_replaced(write, monkeypatch):
    folder = write([included()]).folder
    before = contents(folder)
    real_open = Path.open

    def open_as_on_windows(path, mode="r", *args, **options):
        if path == folder / "unverified.csv" and "+" in mode:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real_open(path, mode, *args, **options)

    monkeypatch.setattr(Path, "open", open_as_on_windows)
    for attempt in (lambda: check_folder(folder), lambda: write([included("b.pdf")])):
        with pytest.raises(UsageError, match=r"unverified\.csv is open in another program"):
            attempt()
    assert contents(folder) == before


def test_checking_a_folder_leaves_nothing_and_refuses_a_file(tmp_path):
    check_folder(tmp_path / "new" / "results")
    assert not list(tmp_path.iterdir())

    (tmp_path / "file").touch()
    for folder in (tmp_path / "file", tmp_path / "file" / "results"):
        with pytest.raises(UsageError, match="a file is in the way"):
            check_folder(folder)
