"""Which weights answer, where they are kept, and the name that they have in cache keys."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from sci_etl.llm.errors import EndpointError

REPOSITORY = "ibm-granite/granite-3.3-2b-instruct"
REVISION = "707f574c62054322f6b5b04b6d075f0a8f05e0f0"
PINNED_NAME = f"granite-3.3-2b-instruct@{REVISION[:12]}-Q4_0"


def models_folder() -> Path:
    if chosen := os.environ.get("SCI_ETL_MODELS"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("sci-etl", appauthor=False) / "models"


def pinned_path() -> Path:
    return models_folder() / f"{PINNED_NAME}.gguf"


def digest_of(weights: Path) -> str:
    """The SHA-256 of a GGUF file. It is remembered until the file changes, since hashing gigabytes takes seconds."""
    try:
        stat = weights.stat()
        signature = (stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, weights.resolve())
        memo = models_folder() / "digests" / hashlib.sha256(ascii(signature).encode()).hexdigest()
        return _recall(memo) or _remember(memo, sha256_of(weights))
    except OSError as error:
        raise EndpointError(
            f"The model file {weights} can't be read: {error.strerror}. Give --model the path of a GGUF file."
        ) from error


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _recall(memo: Path) -> str | None:
    with contextlib.suppress(OSError):
        if re.fullmatch(rb"[0-9a-f]{64}", digest := memo.read_bytes()):
            return digest.decode()
    return None


def _remember(memo: Path, digest: str) -> str:
    with contextlib.suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_bytes(digest.encode())
    return digest
