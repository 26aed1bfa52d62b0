"""TeX source as a stream of tokens, with its macros expanded and its comments left out."""

import re
from dataclasses import dataclass

from ..document import UnreadableError

LENGTH = r"\s*-?[\d.]+\s*(?:pt|em|ex|cm|mm|in|bp|mu|fil+)\b"
PARAGRAPH = "\\par"
LITERAL = "\0"
"""Starts a token that is printed as it stands, such as a URL."""

_TOKEN = re.compile(
    r"""(?P<comment>%[^\n]*(?:\n[ \t]*+(?!\n))?|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z))
    |\\begin\{(?P<kind>[vV]erbatim\*?|lstlisting|minted)\}(?P<listing>.*?)(?:\\end\{(?P=kind)\}|\Z)
    |\\verb\*?(?P<fence>[^\w\s])(?P<code>[^\n]{0,500}?)(?P=fence)
    |\\url\{(?P<url>[^{}#\\]*)\}
    |(?P<href>\\href\{[^{}]*\})
    |(?P<blank>\n[ \t]*\n\s*)
    |\\[a-zA-Z@]+|\\.|\#\#|\#\d|[^\\%\#{}$&^_~\[\]*\n]{1,500}|.""",
    re.S | re.X,
)
_PROGRAM = re.compile(r"\\if(?!mmode|f$)|.*@.|..+@|\\csname")
_MAX_EXPANDED_TOKENS = 2_000_000


def tokenize(source: str) -> list[str]:
    tokens = []
    for match in _TOKEN.finditer(source):
        if match.lastgroup is None:
            tokens.append(match[0])
        elif match.lastgroup == "blank":
            tokens.append(PARAGRAPH)
        elif match.lastgroup in ("listing", "code", "url"):
            tokens.append(LITERAL + match[match.lastgroup])
    return tokens


@dataclass(slots=True)
class Macro:
    body: list[str]
    arguments: int = 0
    default: list[str] | None = None


class Tokens:
    def __init__(self, source: str = "") -> None:
        self.macros: dict[str, Macro] = {}
        self._stack = tokenize(source)[::-1]
        self._expanded = 0

    def push(self, tokens: list[str]) -> None:
        self._stack += reversed(tokens)

    def pop(self) -> str:
        """Return the next token, or "" at the end."""
        return self._stack.pop() if self._stack else ""

    def peek(self) -> str:
        return self._stack[-1] if self._stack else ""

    def take(self, token: str) -> bool:
        return self.peek() == token and bool(self.pop())

    def take_start(self, pattern: re.Pattern[str]) -> None:
        """Remove what matches from the start of the next run of text."""
        if match := pattern.match(self.peek()):
            rest = self.pop()[match.end() :]
            self.push([rest] if rest else [])

    def skip_spaces(self) -> None:
        while self.peek().isspace():
            self.pop()
        if self.peek()[:1].isspace():
            self.push([self.pop().lstrip()])

    def argument(self) -> list[str]:
        """Return a group without its braces, or else one command or character."""
        self.skip_spaces()
        token = self.pop()
        if token == "{":
            return self.until("}")
        if token == "}":
            self.push([token])
            return []
        if len(token) > 1 and token[0] not in "\\#" + LITERAL:
            self.push([token[1:]])
            return [token[0]]
        return [token] if token else []

    def word(self) -> str:
        return "".join(self.argument()).strip()

    def option(self) -> list[str] | None:
        """Return what stands in square brackets next, if anything does."""
        if self.peek().isspace() and self._stack[-2:-1] == ["["]:
            self.pop()
        # An open interval, such as [0, 1), is text.
        if self.peek() == "[" and "]" in self._stack[-500:] and self.pop():
            return self.until("]")
        return None

    def until(self, end: str) -> list[str]:
        tokens = []
        depth = 0
        while (token := self.pop()) and (depth > 0 or token != end):
            depth += (token == "{") - (token == "}")
            tokens.append(token)
        return tokens

    def skip(self, signature: str) -> None:
        """Pass over a star, then an option for each `[` and an argument for each `{` of the signature."""
        self.take("*")
        for kind in signature:
            self.option() if kind == "[" else self.argument()

    def expand(self, macro: Macro) -> None:
        arguments = []
        if macro.default is not None:
            option = self.option()
            arguments.append(macro.default if option is None else option)
        arguments += [self.argument() for _ in range(macro.arguments - len(arguments))]
        values = {"##": ["#"]} | {f"#{number}": value for number, value in enumerate(arguments, 1)}
        for token in reversed(macro.body):
            value = values.get(token, [token])
            self._expanded += 1 + sum(1 + len(part) // 20 for part in value)
            if self._expanded > _MAX_EXPANDED_TOKENS:
                raise UnreadableError("The LaTeX macros expand without end. Use the PDF of this paper.")
            self.push(value)

    def definition(self, command: str) -> dict[str, Macro]:
        """Read what follows a defining command. A macro that is a program, and not text, is left undefined."""
        self.take("*")
        name = self.word()
        if command == "let":
            self.take_start(re.compile(r"\s*="))
            meaning = self.argument()
            macros = {name: self.macros.get("".join(meaning), Macro(meaning))}
        elif command.endswith("def"):
            count = 0
            while self.peek() not in ("{", ""):
                count += self.pop().startswith("#")
            macros = {name: Macro(self.argument(), min(count, 9))}
        else:
            stated = "".join(self.option() or "").strip()
            count, default = int(stated) if stated in tuple("123456789") else 0, self.option()
            macros = {name: Macro(self.argument(), count, default)}
            if command.endswith("environment"):
                macros = {f"\\begin{{{name}}}": macros[name], f"\\end{{{name}}}": Macro(self.argument())}
        body = [token for macro in macros.values() for token in macro.body if token[0] == "\\"]
        # With \let, a paper saves a command to use it in that command's new definition.
        saved = [token for other in body if other in self.macros for token in self.macros[other].body]
        if name in body + saved or any(_PROGRAM.match(token) for token in body):
            return {}
        return macros if name[:1] == "\\" or command.endswith("environment") else {}

    def branch(self) -> tuple[list[str], bool]:
        """Return one branch of a condition, and whether another follows."""
        tokens = []
        depth = 0
        while (token := self.pop()) and (depth or token not in ("\\else", "\\fi")):
            depth += (token.startswith("\\if") and token != "\\iff" and self.peek() != "{") - (token == "\\fi")
            tokens.append(token)
        return tokens, token == "\\else"
