import os
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest
from papers.cataloguing import gather, texts, write
from reportlab.pdfgen.canvas import Canvas

from sci_etl.papers import digests, fetching
from sci_etl.papers.catalog import Catalog, clear_store
from sci_etl.papers.document import UnreadableError

FILES = {"a.txt": "The oak grew.", "b.csv": "title\nElm\nAsh\n"}
TEXTS = {"a.txt": "The oak grew.", "b.csv#1": "Elm", "b.csv#2": "Ash"}


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "in", FILES)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def stamps(store):
    return {path.name: path.stat().st_mtime_ns for path in store.glob("*.parsed")}


def python(script, *arguments):
    prelude = "import sys; from pathlib import Path; from sci_etl.papers.catalog import Catalog\n"
    done = subprocess.run([sys.executable, "-c", prelude + script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.skipif(os.name == "nt", reason="Windows has no change time")
def test_a_warm_run_opens_no_paper_and_loads_no_reader(folder, store):
    while not digests.signature_is_proof((folder / "b.csv").stat()):
        time.sleep(0.02)
    script = """
opened = []
sys.addaudithook(lambda event, details: event == "open" and opened.append(str(details[0])))
with Catalog([Path(sys.argv[1])], store=Path(sys.argv[2])) as catalog:
    print(len(list(catalog.papers())), any(path.endswith((".txt", ".csv")) for path in opened))
print(any(".readers" in name or name.endswith(".workers") for name in sys.modules))
"""
    assert python(script, folder, store).stdout.split() == ["3", "True", "True"]
    assert python(script, folder, store).stdout.split() == ["3", "False", "False"]


def test_a_change_is_noticed_at_the_same_size_and_time_and_old_text_goes(folder, store):
    texts(folder, store=store)
    before = (folder / "a.txt").stat()
    (folder / "a.txt").write_text("The oak died.")
    os.utime(folder / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert texts(folder, store=store)["a.txt"] == "The oak died."
    assert len(stamps(store)) == 2


def test_moved_copied_and_touched_files_are_not_parsed_again(folder, store, tmp_path):
    texts(folder, store=store)
    before = stamps(store)
    shutil.copytree(folder, tmp_path / "copy")
    (folder / "a.txt").touch()
    assert texts(folder.rename(tmp_path / "moved"), store=store) == texts(tmp_path / "copy", store=store) == TEXTS
    assert stamps(store) == before


def test_text_from_other_reader_code_is_not_served(folder, store, monkeypatch):
    texts(folder, store=store)
    before = stamps(store)
    for module in ("digests", "store"):
        monkeypatch.setattr(f"sci_etl.papers.{module}.code_version", lambda: "0" * 16)
    assert texts(folder, store=store) == TEXTS
    assert not set(stamps(store)) & set(before)


def test_a_failure_is_tried_again_once_something_is_installed(tmp_path, store, monkeypatch):
    folder = write(tmp_path / "junk", {"a.txt": b"\0\1\2" * 99})
    texts(folder, store=store)
    before = stamps(store)
    texts(folder, store=store)
    assert stamps(store) == before
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for path in store.glob("*.parsed"):
        os.utime(path, ns=(0, 0))
    texts(folder, store=store)
    assert all(stamps(store).values())


@pytest.mark.parametrize(
    "damage", [lambda data: data.replace(b"oak", b"owl").replace(b"Elm", b"Elk"), lambda data: data[:20], lambda _: b""]
)
@pytest.mark.parametrize("pattern", ["*.parsed", "*"])
def test_damaged_stored_text_is_parsed_again(folder, store, caplog, damage, pattern):
    texts(folder, store=store)
    for path in store.glob(pattern):
        path.write_bytes(damage(path.read_bytes()))
    assert texts(folder, store=store) == TEXTS
    assert len(caplog.records) <= 1


def test_lost_text_of_a_file_that_changed_meanwhile_is_never_replaced_by_the_new_text(folder, store):
    with Catalog([folder / "a.txt"], store=store) as catalog:
        (study,) = gather(catalog)
        clear_store(store)
        write(folder, {"a.txt": "The oak died."})
        with pytest.raises(UnreadableError, match="changed during the run"):
            catalog.load(study.kept)


def test_a_file_that_changes_while_it_is_read_is_not_stored(folder, store, monkeypatch):
    parse = fetching._parse_to_file
    monkeypatch.setattr(
        fetching, "_parse_to_file", lambda *job: write(folder, {"a.txt": "Longer, now."}) and parse(*job)
    )
    assert texts(folder / "a.txt", store=store) == stamps(store) == {}


def test_a_store_that_cannot_be_made_costs_one_warning(folder, store, caplog):
    store.write_text("a file is in the way")
    assert texts(folder, store=store) == TEXTS
    assert ["can't be saved" in record.message for record in caplog.records] == [True]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_reading_works_when_every_disk_is_full(folder, store):
    script = """
import resource, tempfile
tempfile.gettempdir()
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
with Catalog([Path(sys.argv[1])], store=Path(sys.argv[2])) as catalog:
    print(*(paper.text for paper in catalog.papers()), sep="|")
"""
    done = python(script, folder, store)
    assert (done.stdout.strip(), done.stderr.count("can't be saved")) == ("The oak grew.|Elm|Ash", 1)


def test_two_catalogs_share_a_store(folder, store, tmp_path):
    with Catalog([folder], store=store) as first:
        studies = gather(first)
        assert texts(write(tmp_path / "other", {"c.txt": "The fir grew."}), store=store) == {"c.txt": "The fir grew."}
        assert {study.kept.id: first.load(study.kept).text for study in studies} == TEXTS
    assert len(stamps(store)) == 3


def test_clearing_removes_only_what_the_store_wrote(folder, store):
    texts(folder, store=store)
    write(store, {"notes.parsed": "mine"})
    clear_store(store)
    assert [path.name for path in store.iterdir()] == ["notes.parsed"]


@pytest.mark.skipif(find_spec("rapidocr") is not None, reason="needs the ocr extra to be missing")
def test_installing_the_ocr_extra_has_scans_and_partly_read_pdfs_read_again(tmp_path, store, monkeypatch):
    folder, packages = write(tmp_path / "in", {"notes.doc": ""}), write(tmp_path / "site-packages", {"other.py": ""})
    os.utime(packages, (0, 0))
    monkeypatch.syspath_prepend(packages)
    for name, pages_of_text in (("partial.pdf", 2), ("scan.pdf", 0)):
        canvas = Canvas(str(folder / name))
        for page in range(pages_of_text):
            canvas.drawString(70, 400 + 50 * page, f"The oak {'grew' if page else 'was planted'} by the wall.")
            canvas.showPage()
        canvas.rect(50, 50, 500, 700, fill=1)
        canvas.save()

    def remarks():
        with Catalog([folder], store=store) as catalog:
            partial, scan = catalog.papers()
        return partial.note, scan.reason

    assert all("install the ocr extra" in remark for remark in remarks())
    # A stand-in for the extra, which finds no text in any picture.
    engine = "import types\ndef RapidOCR(params): return lambda picture: types.SimpleNamespace(txts=())"
    write(packages, {"rapidocr.py": engine, "onnxruntime.py": ""})
    note, reason = remarks()
    assert note == "No text on page 3."
    assert "OCR found no text" in reason
