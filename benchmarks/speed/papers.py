"""The papers that every tool is given, and the rows that it must find in them."""

from __future__ import annotations

import io
import itertools
import random
import shutil
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

RELEVANCE_PROMPT = "Include studies that made and measured solar cells with a synthetic mineral absorber."
EXTRACTION_PROMPT = "List each solar cell that the authors measured, with its efficiency in percent."
RELEVANT_TOPIC = "zentrolite"
"""An invented word, by which the endpoint knows a relevant paper."""

Row = tuple[str, str, float]
"""A paper's file name, a cell and its efficiency."""

_PAPER_CHARS = 30_000
_SUBJECTS = ["absorber", "electrode", "interface", "substrate", "precursor", "buffer layer", "coating", "thin film"]
_TRAITS = ["annealed", "porous", "doped", "flexible", "passivated", "textured", "laminated", "strained", "printed"]
_MEASURES = ["roughness", "conductivity", "grain size", "carrier lifetime", "defect density", "thermal stability"]
_SENTENCES = [
    "The {trait} {subject} was held at {n} °C for {x} h, and its {measure} was then recorded in dry nitrogen.",
    "As Fig. {k} shows, the {measure} of the {subject} rose by {x}% once the {other} had been {trait}.",
    "Earlier work [{k}] ascribed this change in {measure} to the {other}, e.g. to a layer about {n} nm thick.",
    "We found no link between the {measure} and the age of the {trait} {subject} (n = {n}, p = 0.{k}).",
    "This suggests that the {subject}, rather than the {trait} {other}, sets the limit on {measure}.",
    "Each {subject} was cut into strips of {x} ± 0.{k} mm, rinsed twice, and stored beside the {other} for {n} days.",
]


@dataclass(frozen=True)
class Papers:
    folder: Path
    count: int
    rows: frozenset[Row]


@dataclass(frozen=True)
class _Study:
    """The head of an invented paper. Irrelevant ones have cells too, so a wrong verdict shows in the rows."""

    relevant: bool
    title: str
    abstract: str
    cells: dict[str, float]

    def findings(self) -> list[str]:
        return [f"Cell {cell} reached an efficiency of {value} percent." for cell, value in self.cells.items()]


def abstracts(count: int) -> Iterator[tuple[str, str]]:
    """Titles and abstracts for an export. Each abstract has one finding."""
    for study in map(_study, range(count)):
        yield study.title, f"{study.abstract} {study.findings()[0]}"


def text_papers(work: Path, count: int) -> Papers:
    papers = _plan(work / f"text-{count}", count, ".txt")
    if not papers.folder.exists():
        rng = random.Random(count)
        sentences = [_sentence(rng) for _ in range(20_000)]
        _write(papers, ".txt", (_text(_study(number), sentences, rng).encode() for number in range(count)))
    return papers


def pdf_papers(work: Path, count: int, source: Path) -> Papers:
    """Real PDFs, each behind two short invented pages, which make it a distinct paper with known rows."""
    papers = _plan(work / f"pdf-{count}", count, ".pdf")
    shutil.rmtree(papers.folder, ignore_errors=True)
    originals = list(itertools.islice(filter(_has_text, sorted(source.glob("*.pdf"))), count))
    if not originals:
        raise SystemExit(f"{source} has no PDF with text. Give --pdfs a folder of papers.")
    print(f"{count} PDFs are made from {len(originals)} originals.", file=sys.stderr)
    _write(papers, ".pdf", map(_behind_cover, map(_study, range(count)), itertools.cycle(originals)))
    return papers


def _name(number: int, suffix: str) -> str:
    return f"paper-{number:06}{suffix}"


def _plan(folder: Path, count: int, suffix: str) -> Papers:
    studies = {_name(number, suffix): _study(number) for number in range(count)}
    rows = ((name, *cell) for name, study in studies.items() if study.relevant for cell in study.cells.items())
    return Papers(folder, count, frozenset(rows))


def _write(papers: Papers, suffix: str, contents: Iterator[bytes]) -> None:
    partial = papers.folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(contents):
        (partial / _name(number, suffix)).write_bytes(content)
    partial.rename(papers.folder)


def _sentence(rng: random.Random) -> str:
    subject, other = rng.sample(_SUBJECTS, 2)
    words = {"subject": subject, "other": other, "trait": rng.choice(_TRAITS), "measure": rng.choice(_MEASURES)}
    return rng.choice(_SENTENCES).format(
        n=rng.randint(20, 900), k=rng.randint(1, 9), x=rng.randint(5, 400) / 10, **words
    )


def _study(number: int) -> _Study:
    rng = random.Random(number)
    relevant = number % 2 == 0
    topic = RELEVANT_TOPIC if relevant else "polymer"
    title = (
        f"The {rng.choice(_MEASURES)} of a {rng.choice(_TRAITS)} {topic} {rng.choice(_SUBJECTS)} in series S{number}"
    )
    abstract = " ".join([f"We study {topic} devices of series S{number}.", *(_sentence(rng) for _ in range(10))])
    return _Study(relevant, title, abstract, {f"ZX{number}{mark}": rng.randint(50, 250) / 10 for mark in "ABC"})


def _text(study: _Study, sentences: list[str], rng: random.Random) -> str:
    parts = [study.title, "Abstract", study.abstract]
    sections = zip(("Introduction", "Methods", "Results", "Discussion"), ("", *study.findings()), strict=True)
    for quarter, (heading, finding) in enumerate(sections, 1):
        parts.append(heading)
        while sum(map(len, parts)) < _PAPER_CHARS * quarter / 4 - 500:
            parts.append(" ".join(rng.sample(sentences, rng.randint(4, 8))))
        parts[-1] = f"{parts[-1]} {finding}".strip()
    return "\n\n".join(parts) + "\n"


def _has_text(path: Path) -> bool:
    """Scans and locked files are left out: tools differ in what they do with them."""
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(path) as document:
            return all(page.get_textpage().count_chars() > 50 for page in document)
    except pypdfium2.PdfiumError:
        return False


def _behind_cover(study: _Study, original: Path) -> bytes:
    import pypdfium2
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(io.BytesIO(), invariant=True)
    # Two pages, since a paper's title and DOI are looked for behind a one-page cover sheet too.
    for page in (
        [(20, textwrap.wrap(study.title, 45)), (12, ["", "Abstract"]), (10, textwrap.wrap(study.abstract, 100))],
        [(12, ["Results"]), (10, study.findings())],
    ):
        text = canvas.beginText(50, 780)
        for size, lines in page:
            text.setFont("Helvetica-Bold" if size > 10 else "Helvetica", size)
            text.textLines(lines)
        canvas.drawText(text)
        canvas.showPage()
    with pypdfium2.PdfDocument(canvas.getpdfdata()) as document, pypdfium2.PdfDocument(original) as body:
        document.import_pages(body)
        document.save(saved := io.BytesIO())
    return saved.getvalue()
