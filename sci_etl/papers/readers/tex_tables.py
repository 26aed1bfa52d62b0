"""The rendered inside of a LaTeX table, as HTML."""

import re
from collections.abc import Callable

from .tex_tokens import LENGTH, Tokens

# What `&`, `\\` and a full rule leave in rendered text. Unicode keeps these characters for internal use.
CELL, ROW, RULE = "\ufdd4\ufdd5\ufdd6"
_SPAN = re.compile(r"<(columns|rows) (\d+)>")
_MAX_HEADER_ROWS = 4
_GAP = re.compile(rf"{LENGTH}\s*|[-\d.\s]*\\\w+")
_TRIM = re.compile(r"\s*\([lr]*\)?")


def span_mark(direction: str, count: str) -> str:
    return f"<{direction} {count}>" if count.isdecimal() and len(count) < 4 else ""


def flat(html: str, row_gap: str = " ") -> str:
    return html.replace(CELL, " ").replace(ROW, row_gap).replace(RULE, "")


def without_spans(html: str) -> str:
    return _SPAN.sub("", html)


def table_html(inside: str) -> str:
    """The header is what stands above the first rule between two rows."""
    rows: list[str] = []
    header_size = 0
    for row in inside.split(ROW):
        if RULE in row and not header_size:
            header_size = len(rows)
        if flat(row).strip():
            rows.append(row.replace(RULE, ""))
    if header_size > _MAX_HEADER_ROWS or header_size == len(rows):
        header_size = 0
    above: dict[int, tuple[str, int]] = {}
    lines = []
    for number, row in enumerate(rows):
        tag = "th" if number < header_size else "td"
        cells = []
        column = 0
        for cell in row.split(CELL):
            spans = {direction: int(count) for direction, count in _SPAN.findall(cell)}
            text = without_spans(cell).strip()
            # LaTeX leaves an empty cell below one that spans rows.
            if "rows" in spans:
                above[column] = text[:200], number + spans["rows"]
            elif not text and column in above and number < above[column][1]:
                text = above[column][0]
            cells.append(f'<{tag} colspan="{spans.get("columns", 1)}">{text}</{tag}>')
            column += spans.get("columns", 1)
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(lines)}</table>"


def with_captions(html: str, captions: list[str]) -> str:
    """Put a float's captions into its tables, or after its content if it has none."""
    first, *tables = html.split("<table>")
    if not tables or not captions:
        return html + "".join(f"<p>{caption}</p>" for caption in captions)
    if len(captions) != len(tables):
        captions = [" ".join(captions)] * len(tables)
    return first + "".join(
        f"<table><caption>{caption}</caption>{table}" for caption, table in zip(captions, tables, strict=True)
    )


def table_part(tokens: Tokens, argument: Callable[[], str], name: str) -> str | None:
    """Return the mark for a command that shapes a table, or None for any other."""
    match name:
        case "\\" | "tabularnewline" | "cr":
            tokens.take("*")
            if (option := tokens.option()) is not None and not _GAP.fullmatch("".join(option)):
                tokens.push(["[", *option, "]"])
            return ROW
        case "hline" | "toprule" | "midrule" | "bottomrule" | "specialrule" | "Xhline" | "tableline":
            tokens.skip({"specialrule": "{{{", "Xhline": "{"}.get(name, "[" * (tokens.peek() == "[")))
            return RULE
        case "cmidrule":
            tokens.option()
            tokens.take_start(_TRIM)
            tokens.argument()
            return ""
        case "multicolumn" | "multirow":
            tokens.option()
            count = tokens.word()
            tokens.option()
            tokens.argument()
            tokens.option()
            return span_mark("columns" if name == "multicolumn" else "rows", count) + argument()
    return None
