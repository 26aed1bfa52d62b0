"""Markdown, with Pandoc's front matter, pipe tables and superscripts."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt

from ..document import Block, Document, Heading, Paragraph
from .markup import blocks_of, drop, parse_html
from .plain import KNOWN_HEADING, describe
from .text import read_text

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=[\w#\"'])(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.S)
_TAGS = (
    "a|b|i|u|s|p|em|strong|su[bp]|br|hr|span|div|small|big|font|center|code|pre|img|figure|figcaption|h[1-6]|[uo]l|li"
    "|table|caption|col|colgroup|t[rdh]|thead|tbody|tfoot|blockquote|details|summary|section|del|ins|script|style"
)
_MATH = re.compile(r"\$\$[^$]{1,2000}\$\$|\$(?=\S)[^$\n]{1,300}(?<=\S)\$(?!\d)")
_TABLE = re.compile(r"^([^|\n]*\|.*)\n(?=.*\|)([ |:]*-[- |:]*)((?:\n[^|\n]*\|.*)+)", re.M)
# What papers write, and CommonMark would lose or take for something else.
_REWRITES = tuple(
    (re.compile(pattern, re.M), replacement)
    for pattern, replacement in (
        (rf"(?i)(?<!\\)<(?!/?(?:{_TAGS})(?: *[/>]| +[\w-]+=)|!--|https?:)", "&lt;"),
        (r"(?<=[^\W_])\*(?=[^\W_])", "&#42;"),
        (r"(?<!\[)\^([^\s^\[\]|]{1,30})\^(?![-−\d{(])", r"<sup>\1</sup>"),
        (r"(?<=[\w)])~([\w.+-]{1,20})~(?!\d)", r"<sub>\1</sub>"),
        (r"^\[\^", "\n&#91;^"),
        (r"(?<!\{)\{(?:[#.][A-Za-z]|width=|height=)[^{}\n]{0,300}\}", ""),
        (r"^:{3,}.*", ""),
        (r"^(?<=\|\n\n): ", "Table: "),
        (r"^(?=\d{3,}[.)] )(\d+)", r"\1\\"),
        (r"^([*_]*(?i:doi|year|published|abstract)[*_]*:)", r"\n\1"),
        (r"^([*_]*(?i:doi|year)[*_]*:.*)", r"\1\n"),
    )
)
_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def read(path: Path) -> Iterator[Document]:
    about, text = _split_front_matter("\n".join(read_text(path).splitlines()))
    blocks = _blocks(text)
    title, abstract = (_plain(about.get(name)) for name in ("title", "abstract"))
    front: list[Block] = [Heading(title)] if title and blocks[:1] != [Heading(title)] else []
    if abstract:
        front += [Heading("Abstract"), Paragraph(abstract)]
    year = re.search(r"\b(?:19|20)\d\d\b", _plain(about.get("year") or about.get("date")))
    doi = doi if isinstance(doi := about.get("doi"), str) else ""
    authors = _names(about.get("authors") or about.get("author"))
    yield describe(Document(title, abstract, doi, int(year[0]) if year else None, front + blocks, authors=authors))


def _split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """What is not valid front matter stays in the text."""
    match = _FRONT_MATTER.match(text)
    try:
        about = match and yaml.load(match[1], yaml.BaseLoader)
    except yaml.YAMLError:
        # Most often a title with a colon and no quotes.
        about = match and dict(re.findall(r"^(\w+): +(.+)", match[1], re.M))
    if not match or not about or not isinstance(about, dict):
        return {}, text
    return {name.lower(): value for name, value in about.items()}, text[match.end() :]


def _plain(value: object) -> str:
    blocks = _blocks(value) if isinstance(value, str) else []
    return " ".join(block.text for block in blocks if isinstance(block, Heading | Paragraph))


def _names(value: object) -> list[str]:
    people = value if isinstance(value, list) else [value]
    names = (person.get("name") if isinstance(person, dict) else person for person in people)
    return [name for name in names if isinstance(name, str)]


def _blocks(text: str) -> list[Block]:
    text = _MATH.sub(_verbatim, _TABLE.sub(_widened, text))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    root = parse_html(_MARKDOWN.render(text))
    for element in list(root.iter("script", "style", "s", "del")):
        drop(element)
    for image in root.iter("img"):
        image.text = f" {image.get('alt', '')} "  # In Pandoc, that is the figure's caption.
    return [_as_heading(block) for block in blocks_of(root)]


def _as_heading(block: Block) -> Block:
    """Converters often give a heading as a line in bold."""
    return Heading(block.text) if isinstance(block, Paragraph) and KNOWN_HEADING.fullmatch(block.text) else block


def _verbatim(formula: re.Match[str]) -> str:
    if "|" in formula[0] and "\\" not in formula[0]:  # Prices in the cells of a row.
        return formula[0]
    return re.sub(r"[\\*_^~{\[|]", lambda mark: f"&#{ord(mark[0])};", html.escape(formula[0]))


def _widened(table: re.Match[str]) -> str:
    """Give the header as many cells as the widest row, whose extra cells would be dropped."""
    header = table[1].strip().removeprefix("|").removesuffix("|")
    rows = [row.strip().removeprefix("|").removesuffix("|") for row in table[3].split("\n")]
    own, *others = (row.count("|") - row.count("\\|") + 1 for row in (header, *rows))
    width = max(own, *others)
    return f"\n|{header}|{' |' * (width - own)}\n|{'---|' * width}{table[3]}"
