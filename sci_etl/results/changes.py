"""What `diff` finds."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(slots=True)
class Flip:
    paper: str
    title: str
    old: str
    new: str
    old_reason: str
    new_reason: str


@dataclass(slots=True)
class RowChange:
    """A row that came has no `old`, and one that went has no `new`."""

    paper: str
    old: dict[str, str] | None
    new: dict[str, str] | None
    quote: str


@dataclass(slots=True)
class RowChanges:
    added: list[RowChange] = field(default_factory=list)
    removed: list[RowChange] = field(default_factory=list)
    changed: list[RowChange] = field(default_factory=list)
    unchanged: int = 0


@dataclass(slots=True)
class Rename:
    old: str
    new: str


@dataclass(slots=True)
class PaperChanges:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    """Papers whose text differs."""
    renamed: list[Rename] = field(default_factory=list)


@dataclass(slots=True)
class SettingChange:
    name: str
    old: Any
    new: Any


@dataclass(slots=True)
class PromptChange:
    stage: str
    diff: list[str]
    """In the unified format."""


@dataclass(slots=True)
class Comparison:
    verdicts: list[Flip]
    rows: RowChanges
    papers: PaperChanges
    prompts: list[PromptChange]
    settings: list[SettingChange]
    """The models among them."""

    @property
    def same_results(self) -> bool:
        rows, papers = self.rows, self.papers
        return not (self.verdicts or rows.added or rows.removed or rows.changed or papers.added or papers.removed)

    def as_dict(self) -> dict[str, Any]:
        return {"same_results": self.same_results, **asdict(self)}
