"""A shorter answer, for a table of names and their kinds: one list of names for each kind.

A small model that is given the kind first, and then lists its names, is more often right than one that writes a row
and picks the kind last. It also writes less than half as much.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .answers import read_lists

if TYPE_CHECKING:
    from .prompts import Prompt


@dataclass(frozen=True, slots=True)
class NameLists:
    name_field: str
    kind_field: str
    kinds: tuple[str, ...]

    @classmethod
    def of(cls, prompt: Prompt) -> NameLists | None:
        """None unless the prompt has just two fields: a text that the paper prints, and a required choice."""
        fields = prompt.fields.items()
        names = [name for name, field in fields if field.type == "text" and field.is_sought]
        choices = [(name, field.type) for name, field in fields if isinstance(field.type, tuple) and field.required]
        fits = len(fields) == 2 and names and choices and prompt.rows == "many"
        return cls(names[0], *choices[0]) if fits else None

    def write(self, entities: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
        lists: dict[str, list[Any]] = {kind: [] for kind in self.kinds}
        for entity in entities:
            if (name := entity[self.name_field]) is not None:
                lists[entity[self.kind_field]].append(name)
        return lists

    def read(self, text: str) -> list[dict[str, Any]]:
        lists = read_lists(text, self.kinds)
        return [{self.name_field: name, self.kind_field: kind} for kind, names in lists.items() for name in names]
