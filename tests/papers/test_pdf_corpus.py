import runpy
from pathlib import Path

import pytest

from sci_etl.papers.document import Table, UnreadableError
from sci_etl.papers.pdf import ocr
from sci_etl.papers.readers import pdf

REPOSITORY = Path(__file__).parents[2]
CORPUS = REPOSITORY.parent / "shared" / "corpus"

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus of real papers")


@pytest.fixture(autouse=True)
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)


def read(name):
    return next(pdf.read(next((CORPUS / "pdf").glob(f"{name}*"))))


def text_of(name):
    blocks = read(name).blocks
    return "\n".join("\n".join(block.rows) if isinstance(block, Table) else block.text for block in blocks)


def test_real_papers_agree_with_their_publishers_xml():
    paired = [path for path in (CORPUS / "pdf").glob("*.pdf") if (CORPUS / "jats" / f"{path.stem}.xml").exists()]

    shares = runpy.run_path(str(REPOSITORY / "benchmarks" / "reading.py"))["measure"](paired)

    assert shares["sentences"] >= 0.985
    assert shares["table rows"] >= 0.95
    assert min(shares["titles"], shares["abstracts"], shares["DOIs"]) >= 0.9
    assert shares["characters saved"] >= 0.15


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        pytest.param("lancet-respir", "self-efficacy, medicine use", id="a space after each ligature"),
        pytest.param("pbio.0040140", "(46.7 ± 6.3)", id="operators coded as digits"),
        pytest.param("Optimization of Crop", "kgDW ha^-1", id="printed from a browser"),
        pytest.param("PMC4417228", "| 7 | 6 | 1 | 4 | 3 |", id="cells with no space between"),
        pytest.param("biorxiv", "particularly for agriculture across northern Europe", id="line numbers"),
        pytest.param("bmjopen", "insufficiently active^1,2 and", id="citations with only a space between"),
        pytest.param("korean", "코로나바이러스감염", id="another script"),
    ],
)
def test_a_publishers_habit_is_undone(name, expected):
    assert expected in text_of(name)


def test_garbled_pages_are_named_and_give_no_text():
    assert "pages 1-2, 10-14" in read("f1000").note
    assert not set("»¿ÊÅ") & set(text_of("f1000"))


@pytest.mark.parametrize(("name", "reason"), [("scanned-lynch", "no text layer"), ("password", "password")])
def test_a_real_file_without_text_is_unreadable(name, reason):
    with pytest.raises(UnreadableError, match=reason):
        read(name)
