"""`run.json`: the summary of a run, and the digests by which the next run tells our files from a person's."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from .cells import to_json

MANIFEST = "run.json"
FORMAT = 1


def write_manifest(folder: Path, summary: Mapping[str, Any]) -> None:
    """Describe the run and every file now in `folder`."""
    files = {path.name: _file_digest(path) for path in sorted(folder.iterdir())}
    manifest = json.loads(to_json({"format": FORMAT, **summary, "files": files}))
    manifest["checksum"] = _checksum(manifest)
    (folder / MANIFEST).write_bytes(to_json(manifest, indent=True) + b"\n")


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return the content of `run.json`, or nothing if it is missing or damaged."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def any_edited(folder: Path, names: list[str]) -> bool:
    """Tell whether any of these files is there and is not as a run left it."""
    present = [name for name in names if (folder / name).exists()]
    if not present:
        return False
    manifest = read_manifest(folder)
    if manifest.pop("checksum", None) != _checksum(manifest):
        return True
    return any(_file_digest(folder / name) != manifest["files"].get(name) for name in present if name != MANIFEST)


def is_complete(summary: Mapping[str, Any]) -> bool:
    return not summary.get("partial") and not summary.get("papers", {}).get("pending")


def _checksum(manifest: Mapping[str, Any]) -> str:
    return xxh3_128(json.dumps(manifest).encode()).hexdigest()


def _file_digest(path: Path) -> str:
    digest = xxh3_128()
    with path.open("rb") as file:
        while block := file.read(2**18):
            digest.update(block)
    return digest.hexdigest()
