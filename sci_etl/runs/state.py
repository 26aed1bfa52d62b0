"""Small files in `.sci-etl/` that help the next run. None is needed for a right table."""

import logging
from pathlib import Path
from typing import Any

import orjson

from sci_etl.cache.entry import checksum
from sci_etl.files import make_private_folder, write_atomically

logger = logging.getLogger("sci_etl")


def load_state(path: Path) -> dict[str, Any]:
    try:
        stated, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return {}
    return orjson.loads(content) if stated == checksum(content) else {}


def save_state(path: Path, state: dict[str, Any]) -> None:
    try:
        make_private_folder(path.parent)
        content = orjson.dumps(state)
        write_atomically(path, b"%s\n%s" % (checksum(content), content))
    except (OSError, TypeError) as error:
        logger.warning("%s can't be saved (%s), so the next run won't know of this one.", path, error)
