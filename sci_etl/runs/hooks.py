"""The user's Python file: `prepare`, `after` and tools."""

import asyncio
import logging
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from sci_etl.errors import UsageError
from sci_etl.llm.chat import writable
from sci_etl.llm.errors import UnansweredError
from sci_etl.llm.tools import FunctionTool, Tool
from sci_etl.papers.paper import Layout, Paper
from sci_etl.results.outcome import Outcome

logger = logging.getLogger("sci_etl")


class Hooks:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._names = vars(_load(path)) if path else {}
        self.prepare: Callable[[Paper], Paper] | None = self._prepare if "prepare" in self._names else None

    def tool(self, name: str) -> Tool:
        found = self._names.get(name)
        if isinstance(found, type) and issubclass(found, Tool):
            return found()
        if isinstance(found, Tool):
            return found
        if callable(found):
            return FunctionTool(found)
        raise UsageError(
            f"`tools` names {name}, which is neither under `mcp_servers` nor in {self._path or 'a `hooks` file'}."
        )

    async def run_after(self, outcomes: Iterable[Outcome]) -> int:
        """Call `after` for each paper, and return how many calls failed."""
        failures = 0
        for outcome in outcomes if "after" in self._names else ():
            await asyncio.sleep(0)  # Lets Ctrl-C in.
            try:
                self._names["after"](outcome)
            except Exception as error:
                failures += 1
                if failures == 1:
                    logger.warning("The after hook failed for %s: %s", outcome.paper, _described(error, self._path))
        return failures

    def _prepare(self, paper: Paper) -> Paper:
        draft = replace(paper)
        try:
            result = self._names["prepare"](draft)
            if not isinstance(shaped := draft if result is None else result, Paper):
                raise TypeError("it must change the paper in place, or return a Paper")
            title, abstract, text = map(writable, (shaped.title, shaped.abstract, shaped.text))
        except Exception as error:
            raise UnansweredError(f"the prepare hook failed: {_described(error, self._path)}") from error
        layout = paper.layout and _realigned(paper.layout, paper.text, text)
        return replace(shaped, id=paper.id, title=title, abstract=abstract, text=text, layout=layout)


def _load(path: Path) -> ModuleType:
    if not path.is_file():
        raise UsageError(f"The hooks file {path} is not there. Check `hooks` in the config.")
    module = sys.modules["sci_etl_hooks"] = ModuleType("sci_etl_hooks")
    module.__file__ = str(path)
    try:
        # Not imported: cached bytecode would hide an edit that keeps the file's size and second.
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except Exception as error:
        raise UsageError(
            f"The hooks file {path} failed to load: {_described(error, path)}. Fix it and run again."
        ) from error
    return module


def _described(error: BaseException, path: Path | None) -> str:
    from traceback import extract_tb

    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


def _realigned(layout: Layout, before: str, after: str) -> Layout:
    """Move each mark to where its line went. No page is better than a wrong one, so in doubt the marks go."""
    if before == after:
        return layout
    from difflib import SequenceMatcher

    old, new = before.split("\n"), after.split("\n")
    moved: dict[int, int] = {len(old): len(new)}
    deleted: set[int] = set()
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if end - start == new_end - new_start:
            moved.update(zip(range(start, end), range(new_start, new_end), strict=True))
        elif change == "delete":
            moved.update(dict.fromkeys(range(start, end), new_start))
            deleted.update(range(start, end))
        elif change == "replace":
            moved[start] = new_start
        elif not set(new[new_start:new_end]).isdisjoint(old):
            return Layout()

    def placed(*lines: Any) -> bool:
        return all(line in moved for line in lines)

    pages = [(moved[line], page) for line, page in layout.pages] if placed(*(p[0] for p in layout.pages)) else []
    return Layout(
        list(dict(pages).items()),
        [moved[line] for line in layout.headings if placed(line) and line not in deleted],
        [
            [moved[line] for line in table]
            for table in layout.tables
            if placed(*table) and moved[table[1]] < moved[table[2]]
        ],
    )
