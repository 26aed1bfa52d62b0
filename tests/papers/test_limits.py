import gzip
import subprocess
import sys
import tarfile
import zipfile

import openpyxl
import pytest

from sci_etl.papers import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs caps on memory and CPU time, and sparse files")

# Workers inherit the caps. A reader that passed one would give another reason than the limit.
SCRIPT = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
from sci_etl.papers.catalog import read_papers
for paper in read_papers([Path(sys.argv[1])]):
    print(getattr(paper, "reason", "read"))
"""
PARAGRAPH = "The oak grew in the shade of the wall. " * 50
COUNT = limits.MAX_TEXT_CHARS // len(PARAGRAPH) + 9
TOO_LONG = "20,000,000 characters"


def read_under_caps(path):
    return subprocess.run([sys.executable, "-c", SCRIPT, path], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("name", "size", "reason"),
    [
        ("a.pdf", limits.MAX_PAPER_BYTES + 1, "limit of 512 MB"),
        ("a.ris", limits.MAX_EXPORT_BYTES + 1, "limit of 4,096 MB"),
        ("a.html", limits.MAX_MARKUP_BYTES + 1, "over 100 MB"),
        ("a.txt", limits.MAX_PAPER_BYTES, TOO_LONG),
        ("a.tex", limits.MAX_PAPER_BYTES, TOO_LONG),
    ],
)
def test_an_oversized_file_is_refused(tmp_path, name, size, reason):
    with (tmp_path / name).open("wb") as file:
        file.truncate(size)
    assert reason in read_under_caps(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "frame", "paragraph"),
    [
        ("a.md", "{}", "{}\n\n"),
        ("a.html", "<body>{}", "<p>{}"),
        ("a.xml", "<article><body>{}</body></article>", "<p>{}</p>"),
        ("a.docx", "<document>{}</document>", "<p><r><t>{}</t></r></p>"),
        ("a.csv", "title,text\nOak,{}", "{}"),
    ],
)
def test_a_paper_with_too_much_text_is_refused(tmp_path, name, frame, paragraph):
    content = frame.format(paragraph.format(PARAGRAPH) * COUNT)
    if name == "a.docx":
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("word/document.xml", content)
    else:
        (tmp_path / name).write_text(content)
    assert TOO_LONG in read_under_caps(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "member", "size", "reason"),
    [
        ("a.xlsx", "xl/worksheets/sheet1.xml", limits.MAX_UNPACKED_BYTES, "over 1,024 MB"),
        ("a.docx", "word/document.xml", limits.MAX_MARKUP_BYTES, "over 100 MB"),
        ("a.zip", "figure.png", limits.MAX_UNPACKED_BYTES, "over 1,024 MB"),
    ],
)
def test_a_zip_that_unpacks_to_too_much_is_refused(tmp_path, name, member, size, reason):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr(member, "x")
        archive.getinfo(member).file_size = size + 1
    assert reason in read_under_caps(tmp_path / name)


def test_a_tar_that_unpacks_to_too_much_is_refused(tmp_path):
    member = tarfile.TarInfo("main.tex")
    member.size = limits.MAX_UNPACKED_BYTES
    (tmp_path / "a.tgz").write_bytes(gzip.compress(member.tobuf()) + gzip.compress(bytes(2**20)) * 1025)
    assert "over 1,024 MB" in read_under_caps(tmp_path / "a.tgz")


@pytest.mark.parametrize(("cell", "result"), [("XFD1048576", "column XFD and row 1048576"), ("C1048576", "read")])
def test_a_stray_cell_far_from_the_table_takes_no_great_memory(tmp_path, cell, result):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active[cell] = "title", "Oak", "stray"
    book.save(tmp_path / "a.xlsx")
    assert result in read_under_caps(tmp_path / "a.xlsx")
