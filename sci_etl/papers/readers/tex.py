"""LaTeX as simple HTML. It is read, never run: an unknown command is dropped, and its arguments stay as text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import partial
from html import escape, unescape

from ..document import UnreadableError
from . import tex_commands as commands
from .scripts import END_SUB, END_SUP, SUB, SUP, fraction, grouped, index, settle
from .tex_program import Program
from .tex_tables import CELL, ROW, flat, table_html, table_part, with_captions, without_spans
from .tex_tokens import LENGTH, LITERAL, PARAGRAPH, Tokens

_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”"}
_LIGATURE = re.compile("|".join(_LIGATURES))
_SETTING = re.compile(rf"\s*=?{LENGTH}(?:\s*(?:plus|minus){LENGTH})*|=-?\d+")
_METRES = ("\\meter", "\\metre")
_MATH_ENDS = {"$": "$", "\\(": "\\)", "\\[": "\\]"}


def tex_to_text(source: str, *, is_math: bool = False) -> str:
    """Return a piece of LaTeX, such as a title or a formula, as one line."""
    renderer = Renderer(source)
    renderer.in_math = is_math and not re.search(r"\$|\\[(\[]", source)
    try:
        return settle(unescape(re.sub(r"<[^<>]*>", " ", renderer.html())))
    except UnreadableError:
        return source


class Renderer:
    """`load` returns the source of an input file, or "" if there is none to read."""

    def __init__(self, source: str, load: Callable[[str], str] = lambda name: "") -> None:
        self.tokens = Tokens(source)
        self.fields: dict[str, str] = {}
        self.in_math = False
        self.program = Program(self.tokens, load, self._argument)
        self._open: list[str] = []
        self._captions: list[str] = []
        self._footnotes: list[str] = []
        self._counts: Counter[str] = Counter()
        self._labels: dict[str, str] = {}
        self._body: str | None = None
        self._in_unit = False

    def html(self) -> str:
        try:
            whole = self._run("") + self._paragraph()
        except RecursionError:
            raise UnreadableError("The LaTeX has too many unclosed braces. Use the PDF of this paper.") from None
        return self.resolved(whole if self._body is None else self._body)

    def resolved(self, html: str) -> str:
        """Fill in the numbers of tables and figures, which are known only at the end."""
        html = without_spans(flat(html))
        return re.sub(r"<ref ([^<>]*)>", lambda ref: self._labels.get(ref[1], f"[{ref[1]}]"), html)

    def _run(self, end: str) -> str:
        parts = []
        while self._body is None and (token := self.tokens.pop()) and token != end:
            if token == "\\end" and not self._ends_open_environment():
                continue
            if token == "\\end" or (token in (PARAGRAPH, "}") and end in ("$", "\\)")):
                self.tokens.push([token])
                break
            parts.append(self._token(token))
        return "".join(parts)

    def _argument(self) -> str:
        self.tokens.skip_spaces()
        if not self.tokens.take("{"):
            self.tokens.push([*self.tokens.argument(), "}"])
        return flat(self._run("}"))

    def _math(self, render: Callable[[], str], in_math: bool = True) -> str:
        before, self.in_math = self.in_math, in_math
        html = render()
        self.in_math = before
        return html

    def _token(self, token: str) -> str:
        if token in self.tokens.macros:
            self.tokens.expand(self.tokens.macros[token])
            return ""
        if token in _MATH_ENDS:
            doubled = token == "$" and self.tokens.take("$")
            formula = flat(self._math(lambda: self._run(_MATH_ENDS[token])), "; ")
            return f" {formula} " if (doubled and self.tokens.take("$")) or token == "\\[" else formula
        match token[0]:
            case "\\":
                return self._command(token[1:])
            case "{":
                return flat(self._run("}"))
            case "^" if self.in_math:
                return SUP + self._argument() + END_SUP
            case "_" if self.in_math:
                return index(self._argument())
        text = token.removeprefix(LITERAL)
        if text == token and not self.in_math:
            text = _LIGATURE.sub(lambda ligature: _LIGATURES[ligature[0]], text)
        return {"}": "", "~": " ", "&": CELL}.get(token, escape(text, quote=False))

    def _command(self, name: str) -> str:
        if self._in_unit and name in ("square", "cubic"):
            prefix = self._argument()
            unit = prefix + (self._argument() if self.tokens.peek() in _METRES else "")
            return unit + commands.UNITS["squared" if name == "square" else "cubed"]
        if self._in_unit and name not in commands.ACCENTS:
            return commands.UNITS.get(name) or commands.symbol(name) or name.removeprefix("text")
        if name in commands.ACCENTS:
            base = self._argument().replace("ı", "i")
            if not base:
                return name if name in "^~" else ""
            first = unescape(base)
            return escape(unicodedata.normalize("NFC", first[0] + commands.ACCENTS[name] + first[1:]), quote=False)
        if name in commands.SKIPPED_ARGUMENTS:
            self.tokens.skip(commands.SKIPPED_ARGUMENTS[name])
            return " " if name == "hspace" else ""
        for handler in (self._structure, partial(table_part, self.tokens, self._argument), self._inline):
            if (html := handler(name)) is not None:
                return html
        if self.program.obey(name, self.in_math):
            return ""
        if (text := commands.symbol(name)) is not None:
            if len(text) == 1 and text.isalpha():
                self.tokens.skip_spaces()
            return escape(text, quote=False)
        return self._unknown(name)

    def _unknown(self, name: str) -> str:
        if name.endswith(("skip", "kern", "sep", "ness", "indent", "penalty")):
            self.tokens.take_start(_SETTING)
        if name in commands.SWITCHES:
            self.tokens.skip_spaces()
            return ""
        if not self.in_math and self.tokens.peek() == "[":
            self.tokens.option()
        arguments = []
        while self.tokens.peek() == "{":
            arguments.append(self._argument())
        return " ".join(arguments)

    def _paragraph(self) -> str:
        if not commands.TABULARS.isdisjoint(self._open):
            return " "
        notes, self._footnotes = self._footnotes, []
        return "<hr>" + "".join(f"{note}<hr>" for note in notes)

    def _structure(self, name: str) -> str | None:
        if name in commands.HEADINGS:
            self.tokens.skip("[")
            return f"{self._paragraph()}<h2>{self._argument()}</h2>"
        if name in commands.FIELDS:
            self.tokens.skip("[")
            self.fields.setdefault(commands.FIELDS[name], self._argument())
            return ""
        match name:
            case "par":
                return self._paragraph()
            case "item":
                self.tokens.push([*(self.tokens.option() or []), " "])
                return self._paragraph()
            case "begin":
                return self._environment(self.tokens.word())
            case "caption" | "subcaption" | "captionof":
                return self._caption(name)
            case "footnote" | "footnotetext" | "tablefootnote":
                self.tokens.skip("[")
                note = self._math(self._argument, in_math=False)
                self._footnotes.append(note)
            case "label":
                label = escape(self.tokens.word())
                if (kind := self._float_kind()) and self._captions:
                    self._labels[label] = str(self._counts[kind])
            case _:
                return None
        return ""

    def _inline(self, name: str) -> str | None:
        if name.lower().startswith("cite") or name.endswith("cite"):
            self.tokens.skip("[[{")
            return "[ref]"
        match name:
            case "ref" | "eqref" | "autoref" | "cref" | "Cref" | "pageref":
                self.tokens.take("*")
                return f"<ref {escape(self.tokens.word())}>"
            case "textsuperscript":
                return SUP + self._argument() + END_SUP
            case "textsubscript":
                return SUB + self._argument() + END_SUB
            case "frac" | "dfrac" | "tfrac" | "nicefrac" | "sfrac":
                return fraction(self._argument(), self._argument())
            case "sqrt":
                degree = "".join(self.tokens.option() or "")
                return (
                    f"{grouped(self._argument())}^(1/{escape(degree)})" if degree else "√" + grouped(self._argument())
                )
            case "ensuremath" | "ce":
                return self._math(self._argument)
            case "num":
                self.tokens.option()
                return re.sub(r"(?<=\d)[eE]\+?(-?\d+)", rf" × 10{SUP}\1{END_SUP}", self._argument()).replace("+-", "±")
            case "si" | "unit":
                self.tokens.option()
                self._in_unit = True
                unit = self._math(self._argument)
                self._in_unit = False
                return unit
        return None

    def _float_kind(self) -> str:
        kinds = (kind for name in reversed(self._open) for kind in ("table", "figure") if kind in name)
        return next(kinds, "")

    def _caption(self, command: str) -> str:
        kind = self.tokens.word() if command == "captionof" else self._float_kind()
        is_numbered = not self.tokens.take("*") and command != "subcaption" and kind in ("table", "figure")
        self.tokens.option()
        caption = self._argument()
        if is_numbered and not any(name.startswith("sub") for name in self._open):
            self._counts[kind] += 1
            caption = f"{kind.title()} {self._counts[kind]}: {caption}"
        if not self._float_kind():
            return f"<p>{caption}</p>"
        self._captions.append(caption)
        return ""

    def _ends_open_environment(self) -> bool:
        """At an `\\end`. One that the paper defined itself is replaced by its closing text, and a stray one dropped."""
        name = self.tokens.argument()
        macro = self.tokens.macros.get(f"\\end{{{''.join(name)}}}")
        if macro:
            self.tokens.expand(macro)
        elif "".join(name).rstrip("*") in self._open:
            self.tokens.push(["{", *name, "}"])
            return True
        return False

    def _environment(self, starred: str) -> str:
        if macro := self.tokens.macros.get(f"\\begin{{{starred}}}"):
            self.tokens.expand(macro)
            return ""
        name = starred.rstrip("*")
        signature = commands.ENVIRONMENT_ARGUMENTS.get(starred) or commands.ENVIRONMENT_ARGUMENTS.get(name)
        self.tokens.skip(signature or ("" if self.in_math or name in (*commands.FORMULAS, "abstract") else "["))
        if name == "document" and not self._open:
            self._footnotes.clear()
        self._open.append(name)
        inside = self._math(lambda: self._run(""), self.in_math or name in commands.FORMULAS)
        self._open.pop()
        if self.tokens.take("\\end") and (ended := self.tokens.word()).rstrip("*") != name:
            self.tokens.push(["\\end", "{", ended, "}"])
        return self._close(name, inside)

    def _close(self, name: str, inside: str) -> str:
        if name in commands.NOT_TEXT:
            return ""
        if name in commands.FORMULAS or self.in_math:
            return f" {flat(inside.replace(ROW, '; ')).strip().rstrip(';')} "
        if not commands.TABULARS.isdisjoint(self._open):
            return f" {without_spans(flat(inside))} "
        inside = table_html(inside) if name in commands.TABULARS else flat(inside)
        if self._captions and not self._float_kind():
            inside, self._captions = with_captions(inside, self._captions), []
        if name == "abstract":
            self.fields.setdefault("abstract", inside)
            return ""
        if name == "document" and not self._open:
            self._body = inside + self._paragraph()
        return f"<hr>{inside}<hr>"
