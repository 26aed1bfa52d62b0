"""A LaTeX paper: a .tex file with the files that it inputs, or an archive of sources as arXiv gives it."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from sci_etl.decoding import decode

from ..document import Block, Document, Heading, UnreadableError
from ..doi import find_doi
from ..limits import MAX_TEXT_CHARS
from ..sections import find_abstract, without_references
from .archives import unpack
from .markup import blocks_of, parse_html, text_of
from .records import find_year
from .tex import Renderer
from .tex_commands import PRELUDE

_SOURCE_SUFFIXES = (".tex", ".ltx", ".sty", ".txt", ".tab", ".inc", "")
_FIGURE_SUFFIXES = ("", ".pdf", ".png", ".jpg", ".jpeg", ".eps")
_OTHER_PAPERS = {".ris", ".nbib", ".ciw", ".nxml", ".xml", ".html", ".docx", ".xlsx", ".jsonl"}
_MAIN = re.compile(
    rb"(?:^|\r)[ \t\xef\xbb\xbf]*\\document(?:class|style)\b(?![^{]{0,300}\{(?:subfiles|standalone)\})", re.M
)
_SUPPLEMENT = re.compile(r"supp|append|(?<![a-z])s[im](?![a-z])", re.I)

Fetch = Callable[[str], bytes | None]


def read(path: Path) -> Iterator[Document]:
    yield _read_file(path) if path.suffix.lower() in (".tex", ".ltx") else _read_archive(path)


class _Paper:
    """`fetch` returns a file by its path below the main file's folder."""

    def __init__(self, name: str, fetch: Fetch) -> None:
        self._fetch = fetch
        self.inputs: dict[str, bool] = {}
        """Each file that was looked for, and whether it was there."""
        self._missing: list[str] = []
        self._size = 0
        source = self._load(name)
        self._renderer = Renderer(PRELUDE + source, self._load)
        for package in re.findall(r"\\usepackage\{([\w/-]+)\}", source):
            self._take_macros(f"{package}.sty")
        self.document = self._document(self._renderer.html())

    def _load(self, name: str) -> str:
        name = posixpath.normpath(name.replace("\\", "/"))
        for candidate in (f"{name}.tex", name):
            if self.inputs.get(candidate):
                return ""
            data = self._fetch(candidate)
            self.inputs[candidate] = data is not None
            if data is not None:
                self._size += len(data)
                if self._size > MAX_TEXT_CHARS:
                    raise UnreadableError(f"The LaTeX is over {MAX_TEXT_CHARS:,} characters long. Use the paper's PDF.")
                return re.sub(r"\r\n?", "\n", decode(data)).partition("\n\\endinput")[0]
        self._missing.append(name)
        return ""

    def _take_macros(self, name: str) -> None:
        if self._fetch(name) is not None:
            style = Renderer(self._load(name))
            with suppress(UnreadableError):
                style.html()
            self._renderer.tokens.macros |= style.tokens.macros

    def _document(self, html: str) -> Document:
        fields = {name: parse_html(self._renderer.resolved(value)) for name, value in self._renderer.fields.items()}
        title = text_of(fields.get("title"))
        blocks: list[Block] = [Heading(title)] if title else []
        if abstract := text_of(fields.get("abstract")):
            blocks += [Heading("Abstract"), *blocks_of(fields["abstract"])]
        blocks += without_references(blocks_of(parse_html(html)))
        missing = f"These LaTeX inputs are not in the paper's folder: {', '.join(self._missing)}."
        return Document(
            title=title,
            abstract=abstract or find_abstract(blocks),
            doi=find_doi(text_of(fields.get("doi"))),
            year=find_year(text_of(fields.get("date"))),
            blocks=blocks,
            note=missing if self._missing else "",
        )

    def named_files(self) -> list[str]:
        files = self._renderer.program.files
        folders = ["", *(name for command, name in files if command == "graphicspath")]
        names = list(self.inputs)
        for command, name in files:
            if command.startswith("include"):
                names += [posixpath.join(folder, name + suffix) for folder in folders for suffix in _FIGURE_SUFFIXES]
            elif "bib" in command:
                names.append(name.removesuffix(".bib") + ".bib")
        return names


def _checked(document: Document) -> Document:
    if not document.blocks:
        raise UnreadableError("The LaTeX has no text. Give the paper's main .tex file with its folder, or its PDF.")
    return document


def _read_file(path: Path) -> Document:
    root = path.parent.resolve()

    def is_inside(name: str) -> bool:
        try:
            # The lexical test keeps a name such as //host/share from being looked up at all.
            return (
                len(name) < 250 and (root / name).is_relative_to(root) and (root / name).resolve().is_relative_to(root)
            )
        except (OSError, ValueError, RuntimeError):
            return False

    def fetch(name: str) -> bytes | None:
        is_source = not any(part.startswith(".") for part in name.split("/")) and is_inside(name)
        with suppress(OSError):
            if name == path.name or (is_source and (root / name).is_file()):
                with (root / name).open("rb") as file:
                    return file.read(MAX_TEXT_CHARS + 1)
        return None

    paper = _Paper(path.name, fetch)
    parts = [path.parent / posixpath.normpath(name) for name in paper.named_files() if is_inside(name)]
    if _is_main(path.read_bytes()):
        folders = {path.parent, *((path.parent / name).parent for name, was_read in paper.inputs.items() if was_read)}
        parts += [path.with_suffix(".bbl"), *(file for folder in sorted(folders) for file in _leftovers(folder, path))]
    paper.document.parts = [part for part in dict.fromkeys(parts) if part != path]
    return _checked(paper.document)


def _is_main(source: bytes) -> bool:
    return _MAIN.search(source[:200_000].replace(b"\0", b"").lstrip(b"\xff\xfe")) is not None


def _leftovers(folder: Path, main: Path) -> Iterator[Path]:
    """Yield the unused sources in a paper's own folder. In a folder of many papers, nothing is left over."""
    files = sorted(file for file in folder.iterdir() if file != main and file.is_file())
    if any(file.suffix.lower() in _OTHER_PAPERS for file in files):
        return
    for file in files:
        if file.suffix.lower() in (".tex", ".bib", ".bbl"):
            with suppress(OSError), file.open("rb") as opened:
                start = opened.read(200_000)
                # A .bib file that the paper does not use and that has abstracts is a database's export.
                if not _is_main(start) and not re.search(rb"(?i)\babstract\s*=", start):
                    yield file


def _read_archive(path: Path) -> Document:
    files = unpack(path, _SOURCE_SUFFIXES)
    mains = [name for name, data in sorted(files.items()) if _is_main(data) and not name.endswith(".sty")]
    if not mains:
        raise UnreadableError("The archive holds no LaTeX paper. Unpack it, so that the files in it can be read.")
    top = min((posixpath.dirname(name) for name in mains), key=len)
    if not all(name.startswith(f"{top}/") for name in mains if top):
        raise UnreadableError("The archive holds several LaTeX papers. Unpack it, so that each can be read.")
    papers = {name: _from_archive(name, files) for name in mains}
    main = max(papers, key=lambda name: (not _SUPPLEMENT.search(name), len(papers[name].blocks)))
    document = papers.pop(main)
    for name, other in papers.items():
        if _SUPPLEMENT.search(name):
            document.blocks += other.blocks
        else:
            document.note = f"{document.note} {main} was read, and {name} was not.".strip()
    return _checked(document)


def _from_archive(main: str, files: dict[str, bytes]) -> Document:
    folder, name = posixpath.split(main)
    return _Paper(name, lambda name: files.get(posixpath.normpath(posixpath.join(folder, name)))).document
