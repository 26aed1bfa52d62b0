"""Finding the files to read, and giving each its name in the results."""

import os
import re
import stat
import sys
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sci_etl.errors import UsageError

from .entry import Unreadable
from .formats import SUFFIXES

HIDDEN = "hidden or system"
_SYSTEM = frozenset({"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "$RECYCLE.BIN"})
_RESULTS = frozenset(
    {"papers.csv", "entities.csv", "unverified.csv", "entities.jsonl", "run.json", "report.html", "included.ris"}
    | {"needs_full_text.csv", "previous"}
)
_PROJECT = frozenset({"sci-etl.yaml", "prompts", "decisions.csv"})


class File(NamedTuple):
    path: str
    id: str
    suffix: str


@dataclass
class Found:
    files: list[File] = field(default_factory=list)
    """In the order of their ids."""
    ignored: Counter[str] = field(default_factory=Counter)
    unreadable: list[Unreadable] = field(default_factory=list)


def discover(paths: Sequence[Path], skip: Sequence[Path] = ()) -> Found:
    """Walk the folders among `paths`. A file that is named itself is taken whatever its name."""
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises where it may not look)
            raise UsageError(f"There is no file or folder '{path}'. Check the path.")
    roots = sorted({Path(os.path.abspath(path)) for path in paths})  # noqa: PTH100 (a link keeps its own name)
    walk = _Walk({os.path.realpath(path) for path in skip})
    for root, label in zip(roots, _labels(roots), strict=True):
        if root.is_dir():
            walk.tree(os.path.realpath(root), f"{label}/" if len(roots) > 1 else "")
        else:
            walk.files.setdefault(str(root.parent.resolve() / root.name), label)
    taken: set[str] = set()
    by_name = sorted((name, path) for path, name in walk.files.items())
    walk.found.files = [File(path, unique(_printable(name), taken), suffix_of(name)) for name, path in by_name]
    return walk.found


def unique(name: str, taken: set[str]) -> str:
    """Take `name`, with a number after it if it has been taken before."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}~{number}"
    taken.add(candidate)
    return candidate


def _labels(roots: list[Path]) -> list[str]:
    """Name each root by as few of its last parts as tell it from the others."""
    depths = [1] * len(roots)
    while True:
        labels = [Path(*root.parts[-depth:]).as_posix() for root, depth in zip(roots, depths, strict=True)]
        counts = Counter(labels)
        if len(counts) == len(labels):
            return labels
        depths = [depth + (counts[label] > 1) for depth, label in zip(depths, labels, strict=True)]


def _printable(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")


def suffix_of(name: str) -> str:
    return sys.intern(name[name.rfind(".") :].lower()) if "." in name else ""


class _Walk:
    def __init__(self, skip: set[str]) -> None:
        self.skip = skip
        self.visited: set[str] = set()
        self.files: dict[str, str] = {}
        self.found = Found()

    def tree(self, root: str, prefix: str) -> None:
        folders = deque([(root, prefix)])
        while folders:
            folder, prefix = folders.pop()
            if folder in self.visited:
                continue
            self.visited.add(folder)
            for child in self._children(folder, prefix):
                if not _is_folder(child):
                    self._file(child, prefix)
                elif (real := os.path.realpath(child)) == child.path:
                    folders.append((real, f"{prefix}{child.name}/"))
                elif real not in self.skip and not Path(root).is_relative_to(real):
                    # Links go last, so that a folder which is also linked to keeps its own name.
                    folders.appendleft((real, f"{prefix}{child.name}/"))

    def _children(self, folder: str, prefix: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as listing:
                children = {child.name: child for child in listing}
        except OSError as error:
            reason = f"The folder can't be opened ({error.strerror}). Check its permissions."
            self.found.unreadable.append(Unreadable(_printable(prefix or "./"), reason, folder))
            return []
        others = _not_papers(folder, set(children))
        kept = []
        for name in sorted(children):
            child = children[name]
            if name in others or child.path in self.skip or name == ".sci-etl":
                continue
            if name.startswith((".", "~$")) or name in _SYSTEM or (os.name == "nt" and _hidden_on_windows(child)):
                self.found.ignored[HIDDEN] += 1
            else:
                kept.append(child)
        return kept

    def _file(self, child: os.DirEntry[str], prefix: str) -> None:
        suffix = suffix_of(child.name)
        if suffix not in SUFFIXES:
            self.found.ignored[_printable(suffix) or "no suffix"] += 1
        elif _is_special(child):
            self.found.ignored[HIDDEN] += 1
        else:
            self.files.setdefault(child.path, prefix + child.name)


def _not_papers(folder: str, names: set[str]) -> set[str]:
    """Return the names that belong to sci-etl, to a Python environment or to a saved web page."""
    if "pyvenv.cfg" in names:
        return names
    others = {name for name in names if name.endswith("_files") and {f"{name[:-6]}.html", f"{name[:-6]}.htm"} & names}
    if "papers.csv" in names and names & {"run.json", "entities.csv"}:
        others |= _RESULTS
    has_prompts = "prompts" in names and os.access(Path(folder, "prompts", "relevance.md"), os.F_OK)
    if has_prompts or names & {"sci-etl.yaml", ".sci-etl"}:
        others |= _PROJECT | {name for name in names if name.endswith(".jsonl") and _is_cache_archive(folder, name)}
    return others


def _is_cache_archive(folder: str, name: str) -> bool:
    path = Path(folder, name)
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return re.match(rb'{"key":"[0-9a-f]{64}","text":', file.read(100)) is not None


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:
        return False


def _is_special(child: os.DirEntry[str]) -> bool:
    """Tell pipes, devices and links to themselves from files. A link to a missing paper is a file, to be reported."""
    try:
        return not (child.is_file() or stat.S_ISREG(child.stat().st_mode))
    except (FileNotFoundError, PermissionError):
        return False
    except OSError:
        return True


def _hidden_on_windows(child: os.DirEntry[str]) -> bool:
    return bool(getattr(child.stat(follow_symlinks=False), "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN)
