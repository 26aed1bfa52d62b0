"""Fetches the pinned checkpoint from the model hub, once, and keeps it as one converted file."""

import errno
import io
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import filelock
from tqdm import tqdm

from sci_etl.llm.errors import EndpointError

from .weights import REPOSITORY, REVISION, pinned_path, sha256_of

Progress = Callable[[str, int, int], None]

FILE_DIGESTS = {
    "config.json": "9202d328d8368958aab7dad89a8e6aa35c250b3a2eedd2d8850ee0bcceca65f6",
    "tokenizer.json": "91168e938f05796aa6dcca7e485e4b30ab52785320c7a6391ecef86e6c84681e",
    "tokenizer_config.json": "f65a6a5a911424c85f157c40cfbdf06e025814c755480ba2e998d7fba1178664",
    "model.safetensors.index.json": "32ea3f438335d51c8e630a83898ceb23bdffd34291a0eade07474211928fa243",
    "model-00001-of-00002.safetensors": "12880d33c0ad4726af5cf8c07406905f9b496253c58ee46f52be8bde8ccf2254",
    "model-00002-of-00002.safetensors": "a8757c5bf7627933e7fddbd9bab0533491b4dc0962820e0617f356ca1a379ffa",
}
DOWNLOAD_BYTES = 5_070_638_682
CONVERTED_BYTES = 1_477_771_200


def fetch_pinned(announce: Callable[[str], None], on_progress: Progress) -> Path:
    """The converted file, fetched now if need be. It appears whole or not at all."""
    target = pinned_path()
    staging = target.with_suffix(".download")
    if target.exists() and not staging.exists():
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(target.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            announce("Another run is fetching the embedded model. Waiting for it.")
            lock.acquire()
        try:
            if not target.exists():
                _prepare(staging)
                announce(
                    f"Fetching the embedded model, {REPOSITORY}, once: {DOWNLOAD_BYTES / 1e9:.1f} GB to download, "
                    f"of which {CONVERTED_BYTES / 1e9:.1f} GB is kept in {target.parent}"
                )
                _download(staging, on_progress)
                _convert(staging, target, on_progress)
            shutil.rmtree(staging, ignore_errors=True)
        finally:
            lock.release()
    except OSError as error:
        raise EndpointError(
            f"The embedded model can't be stored in {target.parent}: {error.strerror or error}. "
            "Set SCI_ETL_MODELS to a folder with room for it, or choose another model with --model."
        ) from error
    return target


def _prepare(staging: Path) -> None:
    """Clear what a killed run left half written, and check for room. The files that it finished are kept."""
    staging.mkdir(exist_ok=True)
    for partial_file in list(staging.rglob("*.incomplete")):
        partial_file.unlink(missing_ok=True)
    needed = DOWNLOAD_BYTES + CONVERTED_BYTES - sum(path.stat().st_size for path in staging.iterdir())
    if (free := shutil.disk_usage(staging).free) < needed:
        raise OSError(errno.ENOSPC, f"it needs {needed / 1e9:.1f} GB of disk space, and {free / 1e9:.1f} GB is free")


def _download(staging: Path, on_progress: Progress) -> None:
    done = 0

    class Bar(tqdm):  # type: ignore[type-arg]
        def display(self, *_: Any, **__: Any) -> None:
            on_progress("Downloading the model", done + int(self.n), DOWNLOAD_BYTES)

    for name, digest in FILE_DIGESTS.items():
        path = _download_file(name, staging, partial(Bar, file=io.StringIO(), disable=False))
        if sha256_of(path) != digest:
            path.unlink()
            raise EndpointError(f"The embedded model's file {name} arrived damaged. Run again to fetch it anew.")
        done += path.stat().st_size
    on_progress("Downloading the model", DOWNLOAD_BYTES, DOWNLOAD_BYTES)


def _download_file(name: str, staging: Path, bar: Any) -> Path:
    # The hub's other transport counts progress twice, and may keep a second copy of the files.
    os.environ["HF_HUB_DISABLE_XET"] = "1"
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        if not any(staging.glob("*.json")):
            # With no network this fails at once, where a download would first retry for half a minute.
            get_hf_file_metadata(hf_hub_url(REPOSITORY, name, revision=REVISION))
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=staging, tqdm_class=bar))
    except Exception as error:  # The hub lets the errors of its HTTP library through, and changes that library.
        if isinstance(error, OSError) and error.errno:
            raise
        # It also reports a refusal as a lost connection, with the true cause behind it.
        cause = " ".join(str(error.__cause__ or error).split())[:200].rstrip(".")
        raise EndpointError(
            f"The embedded model could not be downloaded: {cause}. Check the network and run again, "
            "or give --model the path of a GGUF file or the name of a hosted model."
        ) from error


def _convert(staging: Path, target: Path, on_progress: Progress) -> None:
    from .conversion import convert

    converted = staging / f"{os.getpid()}.incomplete"

    def report(tensors_done: int, tensors: int) -> None:
        on_progress("Converting the model", CONVERTED_BYTES * tensors_done // tensors, CONVERTED_BYTES)

    convert(staging, converted, report)
    with converted.open("rb+") as file:
        os.fsync(file.fileno())
    converted.replace(target)
