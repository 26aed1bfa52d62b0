"""What the catalog knows about papers without holding their text."""

from dataclasses import dataclass, field

from .document import Depth


@dataclass(slots=True, eq=False)
class Entry:
    """One version of a paper: a file, or a record of an export."""

    id: str
    path: str
    order: int
    """Its place in path order."""
    is_record: bool
    title: str
    doi: str
    year: int | None
    read: Depth
    note: str
    chars: int
    is_supplement: bool
    fingerprint: int
    """A digest of the text."""
    offset: int
    """Where its front, and after that its body, lie in the stored form of its file."""
    front_size: int
    body_size: int
    why: str = ""
    """For a duplicate, what it shares with the version kept, such as "the same DOI"."""


@dataclass(slots=True, eq=False)
class Study:
    """The versions of one paper. `kept` and `duplicates` may change until `final`; after that, only copies join."""

    lead: Entry
    """The version to screen."""
    kept: Entry
    """The fullest version, which is extracted and named in the results."""
    duplicates: list[Entry] = field(default_factory=list)
    final: bool = False
    doi: str = ""
    """The DOI of any version that has one."""


@dataclass(slots=True)
class Unreadable:
    id: str
    reason: str
    path: str


@dataclass(slots=True)
class Citation:
    authors: list[str]
    journal: str
    abstract: str
