"""What `eval` finds. A rate with nothing to divide by is None."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

_Z_95 = 1.959963984540054


def _rate(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(slots=True)
class Counts:
    tp: int = 0
    fp: int = 0
    fn: int = 0

    @property
    def precision(self) -> float | None:
        return _rate(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float | None:
        return _rate(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float | None:
        return _rate(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("tp", "fp", "fn", "precision", "recall", "f1")}


@dataclass(slots=True)
class LabelProblem:
    line: int
    name: str
    problem: str


@dataclass(slots=True)
class Unscored:
    """Labels that no score counts, and why."""

    pending: int = 0
    unreadable: int = 0
    duplicates: int = 0
    """Further labels for what is already labelled."""
    unlabelled: int = 0
    """Lines whose label is empty, or "maybe"."""
    unmatched: list[LabelProblem] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        counts = asdict(self)
        return {**counts, "unmatched": len(self.unmatched), "unmatched_labels": counts["unmatched"]}


@dataclass(slots=True)
class Disagreement:
    paper: str
    title: str
    doi: str
    reason: str


@dataclass(slots=True)
class ScreeningScore(Counts):
    """Each study counts once."""

    tn: int = 0
    column: str = ""
    unscored: Unscored = field(default_factory=Unscored)
    conflicts: int = 0
    """Studies labelled both ways. They count as relevant."""
    decided: int = 0
    """Scored studies whose verdict is a person's, not the model's."""
    papers_without_label: int = 0
    missed: list[Disagreement] = field(default_factory=list)
    wrongly_included: list[Disagreement] = field(default_factory=list)

    @property
    def specificity(self) -> float | None:
        return _rate(self.tn, self.tn + self.fp)

    @property
    def mcc(self) -> float | None:
        margins = (self.tp + self.fp) * (self.tp + self.fn) * (self.tn + self.fp) * (self.tn + self.fn)
        return _rate(self.tp * self.tn - self.fp * self.fn, math.sqrt(margins))

    @property
    def recall_ci(self) -> tuple[float, float] | None:
        """The Wilson score interval at 95%."""
        relevant = self.tp + self.fn
        if not relevant:
            return None
        centre = self.tp + _Z_95**2 / 2
        spread = _Z_95 * math.sqrt(self.tp * self.fn / relevant + _Z_95**2 / 4)
        scale = relevant + _Z_95**2
        return (centre - spread) / scale if self.tp else 0.0, (centre + spread) / scale if self.fn else 1.0

    def as_dict(self) -> dict[str, Any]:
        names = ("tn", "specificity", "mcc", "column", "conflicts", "decided", "papers_without_label")
        return {
            **Counts.as_dict(self),
            "recall_ci": self.recall_ci and list(self.recall_ci),
            **{name: getattr(self, name) for name in names},
            **self.unscored.as_dict(),
            "missed": list(map(asdict, self.missed)),
            "wrongly_included": list(map(asdict, self.wrongly_included)),
        }


@dataclass(slots=True)
class PaperRow:
    paper: str
    values: dict[str, str]


@dataclass(slots=True)
class ExtractionScore(Counts):
    """Rows of the labelled papers, compared on the fields that the labels have."""

    fields: dict[str, Counts] = field(default_factory=dict)
    unscored: Unscored = field(default_factory=Unscored)
    papers: int = 0
    rows_without_label: int = 0
    """Extracted rows of papers that the labels don't name."""
    ignored_columns: list[str] = field(default_factory=list)
    not_numbers: list[LabelProblem] = field(default_factory=list)
    """Text where a number belongs, such as a range or another unit."""
    missed: list[PaperRow] = field(default_factory=list)
    extra: list[PaperRow] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return {
            **Counts.as_dict(self),
            "fields": {name: counts.as_dict() for name, counts in self.fields.items()},
            **{name: getattr(self, name) for name in ("papers", "rows_without_label", "ignored_columns")},
            **self.unscored.as_dict(),
            "not_numbers": list(map(asdict, self.not_numbers)),
            "missed": [{"paper": row.paper, "values": row.values} for row in self.missed],
            "extra": [{"paper": row.paper, "values": row.values} for row in self.extra],
        }


@dataclass(slots=True)
class Evaluation:
    screening: ScreeningScore | None
    extraction: ExtractionScore | None

    def as_dict(self) -> dict[str, Any]:
        return {
            "screening": self.screening and self.screening.as_dict(),
            "extraction": self.extraction and self.extraction.as_dict(),
        }
