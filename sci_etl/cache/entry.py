"""What is stored: a checksum, then one JSON object."""

from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, Literal

import orjson

from sci_etl.errors import SciEtlError, UsageError

FORMAT = 1
NOTE_PREFIX = "~"
"""Starts the key of everything that is not an answer."""
_CHECKSUM_LENGTH = 16

Kind = Literal["answer", "split", "weights", "rejection", "withheld"]


class DamagedEntryError(SciEtlError):
    pass


class NewerFormatError(UsageError):
    def __init__(self, what: str, version: int) -> None:
        super().__init__(
            f"{what} is in format {version}, and this sci-etl reads format {FORMAT}. It was left untouched. "
            "Upgrade sci-etl, or use another cache."
        )


@dataclass(slots=True)
class Entry:
    """An answer, or a note about a request: that it had to be split, was rejected or was withheld."""

    key: str
    text: str
    cached_at: datetime
    model: str
    kind: Kind = "answer"
    stage: str = ""
    paper: str = ""
    reason: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    sent: dict[str, Any] | None = None
    format: int = FORMAT

    @property
    def slot(self) -> str:
        return slot_of(self.kind, self.key)

    @property
    def age(self) -> float:
        return (datetime.now(UTC) - self.cached_at).total_seconds()

    def encode(self) -> bytes:
        payload = orjson.dumps(self)
        return checksum(payload) + payload

    @classmethod
    def decode(cls, slot: str, stored: bytes) -> "Entry":
        payload = stored[_CHECKSUM_LENGTH:]
        if stored[:_CHECKSUM_LENGTH] != checksum(payload):
            raise DamagedEntryError(f"the entry {slot} is damaged")
        fields = orjson.loads(payload)
        if fields["format"] > FORMAT:
            raise NewerFormatError("The cache", fields["format"])
        fields["cached_at"] = datetime.fromisoformat(fields["cached_at"])
        entry = cls(**fields)
        if entry.slot != slot:
            raise DamagedEntryError(f"the entry {slot} holds another key's value")
        return entry


def slot_of(kind: Kind, key: str) -> str:
    """The key in the backend."""
    return key if kind == "answer" else f"{NOTE_PREFIX}{kind}:{key}"


def checksum(payload: bytes) -> bytes:
    return sha256(payload).hexdigest()[:_CHECKSUM_LENGTH].encode()
