"""The commands of LaTeX that print nothing but change what is read next: definitions, conditions and files."""

import re
from collections.abc import Callable
from html import unescape

from . import tex_commands as commands
from .tex_tokens import Tokens, tokenize


class Program:
    """`load` returns the source of an input file, and `argument` renders the next argument."""

    def __init__(self, tokens: Tokens, load: Callable[[str], str], argument: Callable[[], str]) -> None:
        self._tokens, self._load, self._argument = tokens, load, argument
        self._switches = {"\\iffalse": False, "\\iftrue": True}
        self.files: list[tuple[str, str]] = []
        """Each command that names a file which is not read, and the name."""

    def obey(self, name: str, in_math: bool) -> bool:
        """Carry out a command, and tell whether it was one of these."""
        if name in commands.DEFINING:
            macros = self._tokens.definition(name)
            self._tokens.macros |= {key: macro for key, macro in macros.items() if not _is_structural(key)}
        elif name == "ExplSyntaxOn":
            self._tokens.until("\\ExplSyntaxOff")
        elif name == "newif":
            self._switches[self._tokens.word()] = False
        elif (switch := re.fullmatch(r"(.+)(true|false)", name)) and f"\\if{switch[1]}" in self._switches:
            self._switches[f"\\if{switch[1]}"] = switch[2] == "true"
        elif f"\\{name}" in self._switches or name == "ifmmode":
            self._choose_branch(self._switches.get(f"\\{name}", in_math))
        elif name in ("input", "include", "subfile", "import", "subimport"):
            self._tokens.push([*tokenize(self._load(self._file_name(name))), " "])
        elif name in ("includegraphics", "includepdf", "graphicspath", "bibliography", "addbibresource", "usepackage"):
            self._tokens.skip("[")
            self.files += [(name, part.strip()) for part in re.split(r"[,{}]", self._tokens.word()) if part.strip()]
        else:
            return False
        return True

    def _choose_branch(self, is_first: bool) -> None:
        first, has_second = self._tokens.branch()
        second = self._tokens.branch()[0] if has_second else []
        self._tokens.push(first if is_first else second)

    def _file_name(self, command: str) -> str:
        self._tokens.skip_spaces()
        if self._tokens.peek() != "{":
            name = ""
            while re.fullmatch(r"[\w./-]+ ?", self._tokens.peek()) and not name.endswith(" "):
                name += self._tokens.pop()
            return name.strip()
        parts = [re.sub(r"<[^<>]*>", "", self._argument()) for _ in range(2 if command.endswith("import") else 1)]
        return unescape("/".join(parts)).strip(' "')


def _is_structural(key: str) -> bool:
    """A paper may restyle these, but they still mean the same."""
    name = key.removeprefix("\\").removeprefix("begin{").removeprefix("end{").rstrip("*}")
    return name in commands.STRUCTURAL or name in commands.FIELDS
